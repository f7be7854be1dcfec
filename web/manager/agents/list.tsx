import { Bot, Plus } from "lucide-preact";
import { count, words } from "../format";
import { paths } from "../route";
import { isWaiting } from "../sessions/summary";
import { Avatar, Badge, Empty } from "../ui/parts";
import { useTitle, useWorkspace } from "../workspace";
import type { Agent } from "./definition";
import { originOf, remoteOf } from "./remote";

function visibility(agent: Agent): string {
  if (agent.public) return "Public";
  return agent.sharing || agent.role === "viewer" ? "Shared" : "Private";
}

export function AgentBadges({ agent }: { agent: Agent }) {
  const { role } = agent;
  return (
    <div class="badges">
      {role !== "none" && <Badge tone={agent.public ? "good" : "neutral"}>{visibility(agent)}</Badge>}
      {(role === "viewer" || role === "editor") && <Badge tone="info">{words(role)}</Badge>}
      {remoteOf(agent) && <Badge>Remote</Badge>}
      {agent.readOnly && <Badge>Read-only</Badge>}
      {agent.orphaned && <Badge tone="warn">Owner has no key</Badge>}
    </div>
  );
}

export function AgentList() {
  const { listedAgents: agents, inbox } = useWorkspace();
  useTitle("Agents");
  const create = (
    <a class="btn btn-primary" href={paths.newAgent()}>
      <Plus /> New agent
    </a>
  );

  return (
    <main class="page">
      <header class="page-head">
        <h1>Agents</h1>
        {agents.value.length > 0 && create}
      </header>
      {agents.value.length === 0 ? (
        <Empty icon={Bot} title="No agents yet">
          <p>Create one, or ask an agent’s owner to share theirs with you.</p>
          {create}
        </Empty>
      ) : (
        <div class="scroll">
          <ul class="agent-cards">
            {agents.value.map((agent) => {
              const sessions = inbox.sessions.value.filter(({ agentRid }) => agentRid === agent.id);
              const waiting = sessions.filter(isWaiting).length;
              const remote = remoteOf(agent);
              const about = remote ? `Answered by ${originOf(remote)}` : (agent.instructions ?? agent.greeting);
              return (
                <li key={agent.id}>
                  <a class="card agent-card" href={paths.agent(agent.id)}>
                    <div class="agent-name">
                      <Avatar name={agent.name} seed={agent.id} />
                      <div>
                        <h2 class="clip">{agent.name}</h2>
                        <p class="hint clip">
                          {agent.id} ·{" "}
                          {agent.role === "none" ? `owned by ${agent.owner}` : count(sessions.length, "session")}
                        </p>
                      </div>
                      {waiting > 0 && <Badge tone="warn">{waiting.toLocaleString()} waiting</Badge>}
                    </div>
                    <p class="agent-about">{typeof about === "string" ? about.slice(0, 300) : ""}</p>
                    <AgentBadges agent={agent} />
                  </a>
                </li>
              );
            })}
          </ul>
        </div>
      )}
    </main>
  );
}
