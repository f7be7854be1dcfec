// Draws the eight message types. Include messages.css in the page or shadow root that shows them.
import type { Message, TurnProps } from "../client";
import { Buttons, CardView, Carousel, Picture } from "./cards";
import { FormView, questionsOf } from "./form";
import { messageStrings, type Host, type MessageActions, type MessageStrings } from "./host";
import { Markdown } from "./markdown";
import { frameUrl } from "./urls";

export { Markdown, messageStrings, type MessageActions, type MessageStrings };
export { markSubmitted, userTurn } from "./turns";

interface Props {
  turn: TurnProps;
  /** Without actions the turn is read-only: its buttons and fields are disabled. */
  actions?: MessageActions;
  strings?: MessageStrings;
}

/** Draws a turn. A message's elements are kept for as long as its mid is. */
export function TurnView({ turn, actions, strings = messageStrings }: Props) {
  return (
    <div class="tw-turn" data-from={turn.from}>
      {turn.messages.map((message) => (
        <div key={message.mid} class="tw-message" data-type={message.item.type} data-mid={message.mid}>
          <MessageContent message={message} host={{ actions, strings }} />
        </div>
      ))}
    </div>
  );
}

export function MessageContent({ message: { from, mid, item }, host }: { message: Message; host: Host }) {
  switch (item.type) {
    case "text":
      return (
        <div class="tw-bubble">
          {from === "human" ? (
            <p class="tw-literal" dir="auto">
              {item.payload.message}
            </p>
          ) : (
            <Markdown text={item.payload.message} />
          )}
        </div>
      );
    case "choice":
      return <Buttons buttons={item.payload.buttons} host={host} />;
    case "visual":
      return <Picture url={item.payload.image} alt={host.strings.image} host={host} />;
    case "cardV2":
      return <CardView card={item.payload} host={host} />;
    case "carousel":
      return <Carousel cards={item.payload.cards} host={host} />;
    case "iFrame":
      return <Embed url={item.payload.url} layout={item.payload.layout} host={host} />;
    case "form":
      return <FormView mid={mid} form={item.payload} host={host} />;
    case "input":
      return <FormView mid={mid} form={questionsOf(item.payload)} host={host} />;
  }
}

function Embed({ url, layout, host }: { url: string; layout: string; host: Host }) {
  const link = Object.assign(document.createElement("a"), { href: url });
  // Players need their own origin's storage. A page of this origin could use the same right to lift its sandbox.
  const isSameOrigin = link.origin === location.origin;
  const permissions = "allow-scripts allow-forms allow-popups allow-presentation";
  const sandbox = isSameOrigin ? permissions : `${permissions} allow-same-origin`;
  return (
    <iframe
      class="tw-embed"
      data-layout={layout}
      sandbox={sandbox}
      allow="fullscreen; picture-in-picture; encrypted-media"
      referrerpolicy="strict-origin"
      loading="lazy"
      title={`${host.strings.embed}: ${link.hostname}`}
      src={frameUrl(url)}
    />
  );
}
