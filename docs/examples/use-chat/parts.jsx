import { getToolName, isToolUIPart } from "ai";
import DOMPurify from "dompurify";
import { marked } from "marked";

export function Part({ part, role, chat }) {
  if (part.type === "text") return role === "user" ? part.text : <Markdown text={part.text} />;
  if (part.type === "data-ui") return <UIMessage {...part.data} chat={chat} />;
  if (isToolUIPart(part) && part.state === "approval-requested") return <Approval part={part} chat={chat} />;
  return null;
}

function Markdown({ text }) {
  return <div dangerouslySetInnerHTML={{ __html: DOMPurify.sanitize(marked.parse(text)) }} />;
}

// docs/ui-engine.md lists the other types.
function UIMessage({ type, payload, chat }) {
  if (type === "choice") return <Buttons buttons={payload.buttons} chat={chat} />;
  if (type === "cardV2") return <Card {...payload} chat={chat} />;
  if (type === "carousel") return payload.cards.map((card, index) => <Card key={index} {...card} chat={chat} />);
  return null;
}

function Card({ title, imageUrl, description, buttons = [], chat }) {
  return (
    <figure>
      {imageUrl && <img src={imageUrl} alt="" />}
      <strong>{title}</strong>
      {description && <Markdown text={description.text} />}
      <Buttons buttons={buttons} chat={chat} />
    </figure>
  );
}

function Buttons({ buttons, chat }) {
  function press({ type, payload }) {
    if (type === "open_url") window.open(payload.url, "_blank", "noopener");
    else chat.sendMessage({ text: payload.message });
  }

  return (
    <div>
      {buttons.map(({ name, request }, index) => (
        <button key={index} onClick={() => press(request)}>
          {name}
        </button>
      ))}
    </div>
  );
}

function Approval({ part, chat }) {
  const answer = (approved) => chat.addToolApprovalResponse({ id: part.approval.id, approved });
  return (
    <p>
      Allow {getToolName(part)}? <button onClick={() => answer(true)}>Allow</button>
      <button onClick={() => answer(false)}>Decline</button>
    </p>
  );
}
