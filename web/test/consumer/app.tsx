// A React page that uses the hook and both renderers.
import { TurnwayError } from "@turnway/client";
import { MessageView, TurnView, useConversation, type ConversationOptions } from "@turnway/client/react";
import { StrictMode, useState } from "react";

export interface AppProps {
  /** Without these, the page has no chat. */
  options?: ConversationOptions;
  /** These are drawn without the hook. */
  messages?: unknown[];
  isReadOnly?: boolean;
}

export function App({ options, messages = [], isReadOnly }: AppProps) {
  const [events, setEvents] = useState<unknown[]>([]);
  const record = (event: unknown) => setEvents((earlier) => [...earlier, event]);
  const handlers = {
    onSend: record,
    onSubmit: (values: Record<string, unknown>) =>
      values.code === "OLD" ? Promise.reject(new Error("That code has expired.")) : record(values),
  };

  return (
    <StrictMode>
      {options && <Chat {...options} onCommand={({ name, args }) => record({ name, args })} />}
      {messages.map((message, i) => (
        <MessageView key={i} message={message} {...(isReadOnly ? {} : handlers)} />
      ))}
      <output id="events">{JSON.stringify(events)}</output>
    </StrictMode>
  );
}

function Chat(options: ConversationOptions) {
  const chat = useConversation(options);
  const [draft, setDraft] = useState("");
  const error = chat.error instanceof TurnwayError && chat.error.code;

  return (
    <>
      <div role="log" aria-label="Conversation">
        {chat.turns.map((turn) => (
          <TurnView key={turn.key} turn={turn} actions={chat} />
        ))}
      </div>
      <p id="state">{[chat.status, chat.isReplying && "replying", chat.person, error].filter(Boolean).join(" ")}</p>
      {chat.reviews.map(({ callId, tool }) => (
        <button key={callId} onClick={() => chat.decide(callId, "confirm")}>
          Confirm {tool}
        </button>
      ))}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          chat.send(draft);
          setDraft("");
        }}
      >
        <input aria-label="Message" value={draft} onChange={(event) => setDraft(event.target.value)} />
      </form>
      <button onClick={chat.cancel}>Stop</button>
      <button onClick={chat.retry}>Retry</button>
      <button onClick={chat.discard}>Discard</button>
    </>
  );
}
