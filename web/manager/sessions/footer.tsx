/** Below a session: what the operator can do now. */
import { Bot, UserRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { randomId } from "../../client";
import { Composer } from "../ui/composer";
import { useAction } from "../ui/hooks";
import { Failure } from "../ui/parts";
import { useWorkspace } from "../workspace";
import type { OpenSession } from "./open";
import { Reviews } from "./review";
import { keyOf, type Summary } from "./summary";

export function SessionFooter({ session, summary }: { session: OpenSession; summary: Summary }) {
  const { me } = useWorkspace();
  const { busy, error, run } = useAction();
  const [justTaken, setJustTaken] = useState(false);
  const mine = summary.takenBy === me.user;
  const takeOver = () => void run(() => session.act("/takeover")).then(setJustTaken);
  return (
    <footer class="session-footer">
      <div class="reviews">
        <Reviews session={session} />
      </div>
      <Failure error={error} />
      {session.detail.value?.canEdit && (
        <>
          <div class="buttons handling">
            <p class="hint">{handling(summary, mine)}</p>
            {(summary.takenBy ?? summary.handoff) && (
              <button
                key="handback"
                type="button"
                class="btn"
                disabled={busy}
                onClick={() => void run(() => session.act("/handback"))}
              >
                <Bot /> {summary.takenBy ? "Hand back" : "Leave to the agent"}
              </button>
            )}
            {mine && summary.unknownWrites && (
              <button key="clear" type="button" class="btn" disabled={busy} onClick={takeOver}>
                Clear the warning
              </button>
            )}
            {!mine && (
              <button
                key="takeover"
                type="button"
                class={summary.handoff ? "btn btn-primary" : "btn"}
                disabled={busy}
                onClick={takeOver}
              >
                <UserRound /> Take over
              </button>
            )}
          </div>
          {mine && <Reply session={session} focused={justTaken} />}
        </>
      )}
    </footer>
  );
}

function handling({ takenBy, handoff }: Summary, mine: boolean): string {
  if (takenBy) return `${mine ? "You have" : `${takenBy} has`} this chat. The agent is silent.`;
  return handoff ? "The agent has asked for a person." : "The agent has this chat.";
}

function Reply({ session, focused }: { session: OpenSession; focused: boolean }) {
  const { replies } = useWorkspace();
  const key = keyOf(session.agentId, session.sessionId);
  const [text, setText] = useState(replies.get(key)?.text ?? "");
  const { busy, error, run } = useAction();

  // One text keeps one mid, so that sending it again after a lost answer stores it once.
  function write(next: string) {
    if (next) replies.set(key, { text: next, mid: randomId() });
    else replies.delete(key);
    setText(next);
  }

  async function send() {
    const reply = replies.get(key);
    if (!reply) return;
    const sent = await run(() => session.act("/reply", reply));
    if (!sent) return;

    const typedSince = replies.get(key)?.text ?? "";
    write(typedSince.startsWith(reply.text) ? typedSince.slice(reply.text.length) : typedSince);
  }

  return (
    <>
      <Failure error={error} />
      <Composer label="Reply" text={text} busy={busy} focused={focused} onInput={write} onSend={() => void send()} />
    </>
  );
}
