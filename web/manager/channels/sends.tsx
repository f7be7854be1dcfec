/** A turn as the messages that WhatsApp or SMS carries. Their text is shown exactly, markup included. */
import { ExternalLink, List } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ChannelMessage, Options, TurnProps } from "../../client";
import { messageStrings, TurnView } from "../../messages";
import { Picture } from "../../messages/cards";
import { linkUrl } from "../../messages/urls";
import { asError, type ApiError } from "../api";
import { count } from "../format";
import { Failure } from "../ui/parts";
import { useWorkspace } from "../workspace";
import { render } from "./render";

/** Without it, options cannot be chosen. */
type Choose = ((message: string) => void) | undefined;

interface Props {
  agentId: string;
  channel: string;
  turn: TurnProps;
  choose?: Choose;
}

/** A long log asks only for the turns that come into sight. Until then, each is drawn as the web would. */
export function ChannelTurn({ agentId, channel, turn, choose }: Props) {
  const { api } = useWorkspace();
  const element = useRef<HTMLDivElement>(null);
  const [{ sends, error }, setOutcome] = useState<{ sends?: ChannelMessage[]; error?: ApiError }>({});
  const load = () =>
    render(api, agentId, channel, turn).then(
      ({ messages }) => setOutcome({ sends: messages }),
      (thrown: unknown) => setOutcome({ error: asError(thrown) }),
    );

  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        void load();
      },
      { root: element.current?.closest(".scroll"), rootMargin: "100% 0px" },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [turn]);

  return (
    <div class="sends" ref={element} aria-busy={!sends && !error}>
      {sends ? sends.map((send) => <SendView send={send} choose={choose} />) : <TurnView turn={turn} />}
      <Failure error={error} retry={load} />
    </div>
  );
}

function SendView({ send, choose }: { send: ChannelMessage; choose: Choose }) {
  const { kind, text, image, options = [], listButton, link, cards, encoding, segments } = send;
  const choices = options.map((option) => <Choice key={option.id} option={option} choose={choose} />);
  return (
    <>
      <div class="send" data-kind={kind}>
        {image && <Picture url={image} alt={messageStrings.image} host={{ strings: messageStrings }} />}
        {text && (
          <p class="send-text" dir="auto">
            {text}
          </p>
        )}
        {kind === "list" ? (
          <details>
            <summary class="send-action">
              <List />
              <bdi>{listButton}</bdi>
            </summary>
            {choices}
          </details>
        ) : (
          choices
        )}
        {link && (
          <a class="send-action" href={linkUrl(link.url)} title={link.url} target="_blank" rel="noopener noreferrer">
            <ExternalLink />
            <bdi>{link.label}</bdi>
          </a>
        )}
      </div>
      {cards && (
        <div class="send-cards" role="group" aria-label={messageStrings.cards} tabindex={0}>
          {cards.map((card) => (
            <SendView send={card} choose={choose} />
          ))}
        </div>
      )}
      {segments ? (
        <p class="report">
          {count(segments, "segment")} · {encoding}
        </p>
      ) : null}
    </>
  );
}

function Choice({ option: { title, description, message }, choose }: { option: Options[number]; choose: Choose }) {
  return (
    <button type="button" class="send-action" disabled={!choose} onClick={() => choose?.(message)}>
      <bdi>{title}</bdi>
      {description && <bdi class="hint">{description}</bdi>}
    </button>
  );
}
