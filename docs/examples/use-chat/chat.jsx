import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { useEffect } from "react";
import { createRoot } from "react-dom/client";
import { Part } from "./parts.jsx";

// This address is all that useChat needs to know of Turnway.
const api = "http://127.0.0.1:8080/ai-sdk/demo";
const transport = new DefaultChatTransport({ api });

// The id is an anonymous chat's only secret.
localStorage.chatId ??= crypto.randomUUID();
const id = localStorage.chatId;

async function readHistory(signal) {
  const response = await fetch(`${api}/${id}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).messages;
}

// The user may have written more before answering an approval, so every message is looked at.
function hasAnsweredApprovals({ messages }) {
  return messages.some((message) => lastAssistantMessageIsCompleteWithApprovalResponses({ messages: [message] }));
}

function Chat({ history }) {
  const chat = useChat({
    id,
    transport,
    messages: history,
    resume: true,
    sendAutomaticallyWhen: hasAnsweredApprovals,
  });
  const { status, setMessages } = chat;
  const busy = status === "submitted" || status === "streaming";

  // A person's reply, or the end of a review, comes when no request is open.
  useEffect(() => {
    if (status !== "ready") return;
    const polling = new AbortController();
    const timer = setInterval(() => readHistory(polling.signal).then(setMessages, () => {}), 3000);
    return () => {
      clearInterval(timer);
      polling.abort();
    };
  }, [status, setMessages]);

  // useChat's own stop() only closes the request, and the turn would go on.
  const cancel = () => fetch(`${api}/${id}/cancel`, { method: "POST" });

  return (
    <>
      <h1>Chat</h1>
      {chat.messages.map((message) => (
        <article key={message.id} className={message.role}>
          {message.parts.map((part, index) => (
            <Part key={index} part={part} role={message.role} chat={chat} />
          ))}
        </article>
      ))}
      {chat.error && <p role="alert">{chat.error.message}</p>}
      <form action={(form) => void chat.sendMessage({ text: form.get("text") })}>
        <input name="text" aria-label="Message" autoComplete="off" required />
        <button disabled={busy}>Send</button>
        <button type="button" disabled={!busy} onClick={cancel}>
          Stop
        </button>
      </form>
    </>
  );
}

const root = createRoot(document.getElementById("chat"));
readHistory().then(
  (history) => root.render(<Chat history={history} />),
  (error) => root.render(<p role="alert">Turnway did not answer at {api}: {error.message}</p>),
);
