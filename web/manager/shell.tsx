import { Bot, Inbox, LogOut, MapPinOff, WifiOff } from "lucide-preact";
import { useErrorBoundary } from "preact/hooks";
import { AgentList } from "./agents/list";
import { AgentPage, NewAgentPage } from "./agents/page";
import { asError } from "./api";
import { paths, route } from "./route";
import { SessionsPage } from "./sessions/page";
import { Avatar, Empty, Failure, Logo } from "./ui/parts";
import { useTitle, useWorkspace } from "./workspace";

export function Shell({ signOut }: { signOut: () => void }) {
  const { me, inbox } = useWorkspace();
  const [section = "sessions"] = route.value.segments;
  const waiting = inbox.waiting.value;
  return (
    <div class="shell">
      <nav class="rail" aria-label="Main">
        <Logo />
        <a href={paths.sessions} aria-current={section === "sessions" ? "page" : undefined}>
          <Inbox />
          Sessions
          {waiting > 0 && (
            <span class="rail-count">
              {waiting > 99 ? "99+" : waiting}
              <span class="unseen"> waiting</span>
            </span>
          )}
        </a>
        <a href={paths.agents} aria-current={section === "agents" || section === "new-agent" ? "page" : undefined}>
          <Bot />
          Agents
        </a>
        <div class="rail-user" title={`${me.user}, account ${me.account}`}>
          <Avatar name={me.user} />
          <span class="clip">{me.user}</span>
        </div>
        <button type="button" onClick={signOut}>
          <LogOut />
          Sign out
        </button>
      </nav>
      <div class="connection" role="status">
        {!inbox.connected.value && (
          <p>
            <WifiOff /> Reconnecting… What you see may be out of date.
          </p>
        )}
        <span class="unseen">{waiting > 0 && `${waiting} waiting for a person`}</span>
      </div>
      <Page />
    </div>
  );
}

function Page() {
  const { segments, query } = route.value;
  const [section = "sessions", id, part] = segments;
  const [crash, recover] = useErrorBoundary() as [unknown, () => void];
  if (crash) {
    return (
      <main class="page">
        <div class="column">
          <Failure error={asError(crash)} retry={recover} />
        </div>
      </main>
    );
  }
  if (section === "sessions") return <SessionsPage agentId={id} sessionId={part} />;
  if (section === "agents") return id ? <AgentPage key={id} id={id} tab={part} /> : <AgentList />;
  if (section === "new-agent") return <NewAgentPage key={query.get("from")} from={query.get("from") ?? undefined} />;
  return <NotFound />;
}

function NotFound() {
  useTitle("Page not found");
  return (
    <main class="page">
      <h1 class="unseen">Agent Manager</h1>
      <Empty icon={MapPinOff} title="Page not found">
        <a class="btn" href={paths.sessions}>
          Go to the sessions
        </a>
      </Empty>
    </main>
  );
}
