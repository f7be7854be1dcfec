import { ArrowLeft, Copy, Lock, SearchX, Trash2 } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { url, type JsonObject } from "../api";
import { navigate, paths, route } from "../route";
import { Confirm } from "../ui/confirm";
import { Avatar, Empty, Notice } from "../ui/parts";
import { useTitle, useWorkspace } from "../workspace";
import { ConfirmSave } from "./confirm-save";
import { without, type Agent, type Tab } from "./definition";
import { useEditing } from "./editing";
import { Editor } from "./editor";
import { Knowledge } from "./knowledge";
import { AgentBadges } from "./list";
import { OrphanNotice } from "./orphan";
import { Preview } from "./preview";
import { answererOf, takesContext } from "./remote";

const editorTabs = { settings: "Settings", tools: "Tools and flow", sharing: "Sharing" };
const agentTabs = { ...editorTabs, knowledge: "Knowledge", preview: "Preview" };

const editorTab = (name: string | undefined): Tab => (name === "tools" || name === "sharing" ? name : "settings");

function Tabs({
  tabs,
  current,
  href,
}: {
  tabs: Record<string, string>;
  current: string;
  href: (tab: string) => string;
}) {
  return (
    <nav class="tabs" aria-label="Parts of the agent">
      {Object.entries(tabs).map(([tab, label]) => (
        <a key={tab} class={`tab-${tab}`} href={href(tab)} aria-current={tab === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

const back = (
  <a class="btn btn-quiet btn-icon" href={paths.agents} aria-label="All agents">
    <ArrowLeft />
  </a>
);

export function AgentPage({ id, tab }: { id: string; tab: string | undefined }) {
  const agent = useWorkspace().agent(id);
  useTitle(agent?.name ?? "Agent not found");
  if (!agent) {
    return (
      <main class="page">
        <header class="page-head">
          {back}
          <h1 class="clip">{id}</h1>
        </header>
        <Empty icon={SearchX} title="Agent not found">
          <p>It was deleted, or it is not shared with you.</p>
        </Empty>
      </main>
    );
  }
  if (agent.role === "none") {
    return (
      <main class="page">
        <AgentHead agent={agent} />
        <div class="column">
          <OrphanNotice agent={agent} />
        </div>
        <Empty icon={Lock} title="Not shared with you">
          <p>Only its owner and editors see its settings and sessions.</p>
        </Empty>
      </main>
    );
  }
  if (agent.role !== "viewer") return <EditableAgent agent={agent} tab={tab && tab in agentTabs ? tab : "settings"} />;
  return (
    <main class="page">
      <AgentHead agent={agent} />
      <div class="viewer-chat">
        <OrphanNotice agent={agent} />
        <Notice tone="info">
          You can chat with this agent. To change it or see its sessions, ask its owner to make you an editor.
        </Notice>
        <Preview agent={agent} />
      </div>
    </main>
  );
}

function AgentHead({ agent }: { agent: Agent }) {
  const workspace = useWorkspace();
  const [deleting, setDeleting] = useState(false);

  async function remove() {
    await workspace.api.send("DELETE", url`/agents/${agent.id}`);
    navigate(paths.agents);
    workspace.dropAgent(agent.id);
  }

  return (
    <header class="page-head">
      {back}
      <Avatar name={agent.name} seed={agent.id} />
      <h1 class="clip">{agent.name}</h1>
      <AgentBadges agent={agent} />
      <div class="buttons">
        {(agent.role === "editor" || agent.role === "owner") && (
          <a class="btn btn-shrinks" href={paths.newAgent(agent.id)}>
            <Copy />
            <span>Duplicate</span>
          </a>
        )}
        {agent.role === "owner" && !agent.readOnly && (
          <button type="button" class="btn btn-shrinks" onClick={() => setDeleting(true)}>
            <Trash2 />
            <span>Delete</span>
          </button>
        )}
      </div>
      {deleting && (
        <Confirm title={`Delete ${agent.name}?`} verb="Delete agent" action={remove} onClose={() => setDeleting(false)}>
          <p>All its sessions, knowledge and connector tokens are erased with it. This cannot be undone.</p>
        </Confirm>
      )}
    </header>
  );
}

function EditableAgent({ agent, tab }: { agent: Agent; tab: string }) {
  const editing = useEditing(agent, agent, agent.id);
  const { error } = editing;
  useEffect(() => {
    if (error?.tab) navigate(paths.agent(agent.id, error.tab), { replace: true });
  }, [error]);
  return (
    <main class={`page agent-page on-${tab}`}>
      <AgentHead agent={agent} />
      <Tabs tabs={agentTabs} current={tab} href={(name) => paths.agent(agent.id, name)} />
      {tab === "knowledge" ? (
        <div class="editor">
          <div class="scroll">
            <div class="column">
              {!takesContext(answererOf(editing.draft)) && (
                <Notice tone="info">This remote agent is not given these documents: only an AG-UI agent is.</Notice>
              )}
              <Knowledge agentId={agent.id} />
            </div>
          </div>
        </div>
      ) : (
        <Editor agent={agent} editing={editing} tab={editorTab(tab)}>
          <OrphanNotice agent={agent} />
          {agent.readOnly && (
            <Notice
              tone="info"
              action={
                <a class="btn" href={paths.newAgent(agent.id)}>
                  Make an editable copy
                </a>
              }
            >
              This agent comes from the server’s configuration, so it cannot be changed here.
            </Notice>
          )}
        </Editor>
      )}
      <Preview agent={agent} stale={editing.dirty} />
      {editing.question && <ConfirmSave question={editing.question} />}
    </main>
  );
}

/** A copy starts private, and has none of the original's secrets. */
function copyOf(agent: Agent): JsonObject {
  return {
    ...without(agent, ["owner", "sharing", "public", "visitorSecret"]),
    id: `${agent.id}-copy`,
    name: `${agent.name} (copy)`,
  };
}

export function NewAgentPage({ from }: { from: string | undefined }) {
  const workspace = useWorkspace();
  const original = from === undefined ? undefined : workspace.agent(from);
  const start = useMemo(
    () => ({ ...(original ? copyOf(original) : { uiEngine: true }), owner: workspace.me.user }),
    [],
  );
  const editing = useEditing(undefined, start, `new:${from ?? ""}`);
  const tab = editorTab(route.value.query.get("tab") ?? undefined);
  const href = (name: string) => `${paths.newAgent(from)}${from ? "&" : "?"}tab=${name}`;
  const { error } = editing;
  useTitle("New agent");
  useEffect(() => {
    if (error?.tab) navigate(href(error.tab), { replace: true });
  }, [error]);
  return (
    <main class="page">
      <header class="page-head">
        {back}
        <h1>New agent</h1>
      </header>
      <Tabs tabs={editorTabs} current={tab} href={href} />
      <Editor agent={undefined} editing={editing} tab={tab}>
        {original && (
          <Notice tone="info">
            This is a copy of <strong>{original.name}</strong>, without its knowledge, sharing and secrets. Where a tool
            or a header shows <code>********</code>, enter its secret again.
          </Notice>
        )}
      </Editor>
      {editing.question && <ConfirmSave question={editing.question} />}
    </main>
  );
}
