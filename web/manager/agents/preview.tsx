/** A chat with the saved agent, in a preview session: reads run, and writes are only checked. */
import { FlaskConical, RotateCcw } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { interact, randomId, upload, type InteractRequest } from "../../client";
import { TurnView, type MessageActions } from "../../messages";
import { asError, type ApiError } from "../api";
import { isRendered, render } from "../channels/render";
import { ChannelTurn } from "../channels/sends";
import { channelName } from "../format";
import { useOpenSession } from "../sessions/open";
import { Reviews } from "../sessions/review";
import { Timeline, type DrawTurn } from "../sessions/timeline";
import { Composer } from "../ui/composer";
import { Empty, Failure, Notice } from "../ui/parts";
import { useWorkspace } from "../workspace";
import type { Agent } from "./definition";
import { remoteOf } from "./remote";

const channels = ["web-chat", "whatsapp", "sms", "telephony", "voice", "messenger", "instagram", "discord"];

const newChat = (origin: string) => ({ origin, id: `preview-${randomId().slice(0, 12)}` });

export function Preview({ agent, stale }: { agent: Agent; stale?: boolean }) {
  const [chat, setChat] = useState(() => newChat(channels.find((origin) => origin === agent.channel) ?? "web-chat"));
  const [lastAsked, setLastAsked] = useState("");
  return (
    <section class="preview" aria-label="Preview">
      <header>
        <h2>Preview</h2>
        <select
          aria-label="Channel"
          value={chat.origin}
          onChange={(event) => setChat(newChat(event.currentTarget.value))}
        >
          {channels.map((origin) => (
            <option value={origin}>{channelName(origin)}</option>
          ))}
        </select>
        <button
          type="button"
          class="btn btn-quiet btn-icon"
          title="Start again"
          aria-label="Start again"
          onClick={() => setChat(newChat(chat.origin))}
        >
          <RotateCcw />
        </button>
      </header>
      {stale && <Notice tone="warn">Save to try your changes here.</Notice>}
      <Chat
        key={chat.id}
        agent={agent}
        convoId={chat.id}
        origin={chat.origin}
        lastAsked={lastAsked}
        onAsk={setLastAsked}
      />
    </section>
  );
}

function effectsOf(agent: Agent): string {
  if (remoteOf(agent)) {
    return "The remote agent is told that this is a preview, and its approvals are declined. Its other tools may run.";
  }

  const effects = "Tools that read will run. Tools that write are checked, and never run.";
  // A viewer is not shown whether the agent is remote.
  return agent.role === "viewer" ? `${effects} A remote agent’s own tools may run.` : effects;
}

interface ChatProps {
  agent: Agent;
  convoId: string;
  origin: string;
  /** Offered again, to compare channels or to try a change. */
  lastAsked: string;
  onAsk: (text: string) => void;
}

/** Sends over /interact, and shows the session's log as any other is shown. */
function Chat({ agent, convoId, origin, lastAsked, onAsk }: ChatProps) {
  const { api } = useWorkspace();
  const [phase, setPhase] = useState<"new" | "starting" | "started">("new");
  const [text, setText] = useState("");
  const [error, setError] = useState<ApiError>();
  const session = useOpenSession(agent.id, convoId, phase === "started");
  const caller = { agentId: agent.id, convoId, token: api.key };

  /** Resolves once the message is stored. A failure after that is in the log. */
  function send(fields: Partial<InteractRequest>): Promise<void> {
    setError(undefined);
    setPhase((was) => (was === "new" ? "starting" : was));

    const request = { ...caller, isTest: true, lightConvoData: { origin }, ...fields };
    return new Promise<void>((resolve, reject) => {
      const onHistory = () => {
        setPhase("started");
        resolve();
      };

      interact(location.origin, request, { onHistory, retries: 2 }).catch(reject);
    }).finally(() => setPhase((was) => (was === "starting" ? "new" : was)));
  }

  function ask(prompt: string) {
    onAsk(prompt);
    send({ prompt, literal: true }).catch((thrown: unknown) => {
      setError(asError(thrown));
      setText((typed) => typed || prompt);
    });
  }

  /** As on the channel itself, a number or a label picks from the last reply's numbered options. */
  async function meaningOf(typed: string): Promise<string> {
    const last = session.events.value.findLast((event) => event.type === "agent_message");
    if (!isRendered(origin) || !last) return typed;
    const { numbered } = await render(api, agent.id, origin, last.data.turn).catch(() => ({ numbered: [] }));
    const said = typed
      .trim()
      .replace(/[.!?]+$/, "")
      .toLowerCase();
    const named = numbered?.filter(({ number, title }) => said === String(number) || said === title.toLowerCase());
    return (named?.length === 1 && named[0]?.message) || typed;
  }

  function sendTyped() {
    setText("");
    void meaningOf(text).then(ask);
  }

  function greet() {
    send({ prompt: "start" }).catch((thrown: unknown) => setError(asError(thrown)));
  }

  const drawTurn = useMemo((): DrawTurn => {
    // These channels send nothing until the turn is whole.
    if (isRendered(origin)) {
      return (turn, growing) =>
        !growing && <ChannelTurn agentId={agent.id} channel={origin} turn={turn} choose={ask} />;
    }

    const actions: MessageActions = {
      send: ask,
      submit: (mid, values) => send({ formSubmissionMetadata: { mid, values } }),
      upload: async (file) => (await upload(location.origin, caller, file)).url,
    };

    return (turn) => <TurnView turn={turn} actions={actions} />;
  }, []);

  return (
    <>
      {phase === "started" ? (
        <Timeline session={session} customer="You" agent={agent.name} allSteps drawTurn={drawTurn} />
      ) : (
        <Empty icon={FlaskConical} title={`Try it on ${channelName(origin)}`}>
          <p>{effectsOf(agent)}</p>
          <button type="button" class="btn" disabled={phase === "starting"} onClick={greet}>
            Show the greeting
          </button>
          {lastAsked && (
            <button type="button" class="btn" disabled={phase === "starting"} onClick={() => ask(lastAsked)}>
              <span class="clip">Ask again: {lastAsked}</span>
            </button>
          )}
        </Empty>
      )}
      <footer class="session-footer">
        <div class="reviews">
          <Reviews session={session} />
        </div>
        <Failure error={error ?? session.error.value} />
        <Composer label="Message" text={text} busy={false} onInput={setText} onSend={sendTyped} />
      </footer>
    </>
  );
}
