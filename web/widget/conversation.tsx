import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Chat, Outgoing } from "../chat/chat";
import { keyOf } from "../chat/transcript";
import type { TurnProps } from "../client";
import { TurnView, userTurn, type MessageActions } from "../messages";
import { speakerOf } from "../messages/host";
import { Icon } from "../messages/icon";
import { icons } from "./icons";
import { Reviews } from "./reviews";
import { refusals, type Strings } from "./strings";

interface Props {
  chat: Chat;
  actions: MessageActions;
  strings: Strings;
  /** Called before a button that is about to vanish acts, so that the focus has somewhere to go. */
  refocus: () => void;
}

/** The turns, then whatever the chat is waiting for. */
export function Conversation({ chat, actions, strings, refocus }: Props) {
  const { turns, live, running, failed, person, reviews } = chat.transcript;
  const button = (label: string, act: () => void, name = "link") => (
    <button
      type="button"
      class={name}
      onClick={() => {
        refocus();
        act();
      }}
    >
      {label}
    </button>
  );
  const row = (turn: TurnProps, note?: ComponentChildren) =>
    turn.messages.length > 0 && <Turn key={keyOf(turn)} turn={turn} actions={actions} strings={strings} note={note} />;

  const progress = (message: Outgoing) =>
    message.refused ? (
      <p class="delivery problem" role="alert">
        {strings[refusals[message.refused] ?? "notSent"]}
        {button(strings.retry, () => chat.resend(message))}
        {button(strings.remove, () => chat.discard(message))}
      </p>
    ) : (
      !message.seq && <p class="delivery pending">{strings.sending}</p>
    );

  const asked = turns.findLast((turn) => turn.from === "human")?.messages.map(({ item }) => item) ?? [];
  const askedText = asked.flatMap((item) => (item.type === "text" ? item.payload.message : [])).join("");
  const askedImages = asked.flatMap((item) => (item.type === "visual" ? item.payload.image : []));

  // One keyed list, so that a turn keeps its elements from pending or live to stored.
  const rows = [
    ...turns.map((turn) => row(turn)),
    ...chat.outbox.map((message) => row(userTurn(message, 0), progress(message))),
    live && row(live),
  ];

  return (
    <>
      <div class="turns">{rows.filter(Boolean)}</div>
      {running && (
        <div class="typing" role="img" aria-label={strings.typing}>
          <i />
          <i />
          <i />
        </div>
      )}
      <div class="notices" aria-live="polite">
        {failed && (
          <p class="notice problem">
            {strings.failed}
            {asked.length > 0 && button(strings.retry, () => chat.send(askedText, askedImages))}
          </p>
        )}
        <Reviews key={chat.address.subject + chat.address.convoId} chat={chat} strings={strings} button={button} />
        {reviews.some((review) => !review.ownerMayConfirm) && (
          <p class="notice">
            <Icon path={icons.clock} />
            {strings.awaitingReview}
          </p>
        )}
        {person && (
          <p class="notice">
            <Icon path={icons.person} />
            {person === "here" ? strings.personHere : strings.personAsked}
          </p>
        )}
      </div>
    </>
  );
}

function Turn({
  turn,
  actions,
  strings,
  note,
}: { turn: TurnProps; note?: ComponentChildren } & Pick<Props, "actions" | "strings">) {
  // A snapshot redraws only its own turn.
  const messages = useMemo(() => <TurnView turn={turn} actions={actions} strings={strings} />, [turn, actions]);
  return (
    <div class="turn">
      <p class={turn.handledBy ? "speaker" : "unseen"}>{speakerOf(turn, strings)}</p>
      {messages}
      {note}
    </div>
  );
}
