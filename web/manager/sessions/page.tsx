import { MessagesSquare } from "lucide-preact";
import { Empty } from "../ui/parts";
import { useTitle, useWorkspace } from "../workspace";
import { SessionList } from "./list";
import { keyOf } from "./summary";
import { SessionView } from "./view";

export function SessionsPage({ agentId, sessionId }: { agentId?: string | undefined; sessionId?: string | undefined }) {
  const open = agentId && sessionId ? { agentId, sessionId } : undefined;
  const key = open && keyOf(open.agentId, open.sessionId);
  return (
    <main class={open ? "sessions is-open" : "sessions"}>
      <SessionList selected={key} />
      {open ? <SessionView key={key} {...open} /> : <NoneOpen />}
    </main>
  );
}

function waitingTitle(waiting: number): string {
  if (waiting === 0) return "Nobody is waiting";
  if (waiting === 1) return "1 session is waiting for you";
  return `${waiting.toLocaleString()} sessions are waiting for you`;
}

function NoneOpen() {
  const waiting = useWorkspace().inbox.waiting.value;
  useTitle("Sessions");
  return (
    <div class="session">
      <Empty icon={MessagesSquare} title={waitingTitle(waiting)}>
        <p>Open a session to follow it live, decide a review or step in.</p>
      </Empty>
    </div>
  );
}
