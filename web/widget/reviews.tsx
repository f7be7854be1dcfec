import type { ComponentChildren } from "preact";
import type { Chat } from "../chat/chat";
import { useKeptReviews } from "../messages/kept-reviews";
import type { Strings } from "./strings";

interface Props {
  chat: Chat;
  strings: Strings;
  button: (label: string, act: () => void, className: string) => ComponentChildren;
}

/** The calls that the visitor decides. A decided card keeps its size, and shows the outcome in place of its buttons. */
export function Reviews({ chat, strings, button }: Props) {
  const { reviews, decisions } = chat.transcript;
  const cards = useKeptReviews(reviews.filter((review) => review.ownerMayConfirm));
  const outcomes = { confirm: strings.confirmed, reject: strings.rejected, none: strings.reviewClosed };

  return (
    <>
      {cards.map(({ review: { callId, tool }, isOpen, props }) => {
        const outcome = outcomes[decisions.get(callId) ?? "none"];
        return (
          <div
            key={callId}
            class={isOpen ? "review" : "decided"}
            role="group"
            aria-label={isOpen ? strings.reviewQuestion : outcome}
            {...props}
          >
            <p class="review-tool" dir="auto">
              {tool.replace(/[_-]+/g, " ")}
            </p>
            <p>{strings.reviewQuestion}</p>
            <div class="buttons">
              {button(strings.confirm, () => chat.decide(callId, "confirm"), "button primary")}
              {button(strings.reject, () => chat.decide(callId, "reject"), "button")}
              {!isOpen && <p class="outcome">{outcome}</p>}
            </div>
          </div>
        );
      })}
    </>
  );
}
