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

function NoneOpen() {
  const waiting = useWorkspace().inbox.waiting.value;
  useTitle("Sessions");
  const title = waiting === 0 ? "Nobody is waiting" : waiting === 1 ? "1 session is waiting for you" : `${waiting.toLocaleString()} sessions are waiting for you`;
  return (
    <div class="session">
      <Empty icon={MessagesSquare} title={title}>
        <p>Open a session to follow it live, decide a review or step in.</p>
      </Empty>
    </div>
  );
}
