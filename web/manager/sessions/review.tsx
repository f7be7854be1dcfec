import { Check, ShieldQuestionMark } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Decision, Review, SessionEvent } from "../../client";
import { useKeptReviews } from "../../messages/kept-reviews";
import { url } from "../api";
import { dateAndTime, sentence } from "../format";
import { useAction } from "../ui/hooks";
import { Values } from "../ui/values";
import type { OpenSession } from "./open";

/** How long a decided card says that this operator's own decision came too late. */
const refusalMs = 4000;

/** The calls that wait for a decision, and those that were just decided. */
export function Reviews({ session }: { session: OpenSession }) {
  const cards = useKeptReviews(session.reviews.value);
  return (
    <>
      {cards.map(({ review, isOpen, props }) => (
        <div key={review.callId} {...props}>
          <ReviewCard session={session} review={review} isOpen={isOpen} cardCount={cards.length} />
        </div>
      ))}
    </>
  );
}

interface Props {
  session: OpenSession;
  review: Review;
  isOpen: boolean;
  cardCount: number;
}

/** A decided card keeps its size: its controls are hidden, and the outcome lies over them. */
function ReviewCard({ session, review, isOpen, cardCount }: Props) {
  const { busy, error, run, clear } = useAction();
  const mayDecide = session.detail.value?.canEdit || review.ownerMayConfirm;
  const refusal = error && (
    <span class="review-refusal" role="alert">
      {sentence(error.message)}
    </span>
  );

  function decide(decision: Decision, reason?: string) {
    void run(() => session.act(url`/toolCalls/${review.callId}/${decision}`, reason ? { reason } : undefined));
  }

  // A refusal that stayed could be read as the next review's.
  useEffect(clear, [cardCount]);
  useEffect(() => {
    if (isOpen || !error) return;
    const timer = setTimeout(clear, refusalMs);
    return () => clearTimeout(timer);
  }, [isOpen, error]);

  // A remote agent may also pause on a question that is about no tool.
  const asking = review.remote ? "The remote agent needs approval:" : "The agent wants to run";
  const effect = review.remote
    ? "It is sent your decision, and acts on it."
    : "Runs once, with exactly these arguments.";
  const call = `${review.tool}, call ${review.callId}`;
  return (
    <section class={isOpen ? "review" : "decided"} aria-label={isOpen ? `Review of ${call}` : `Closed: ${call}`}>
      <h3>
        <ShieldQuestionMark />
        <span>
          {asking} <code>{review.tool}</code>
        </span>
      </h3>
      {review.message && <p class="review-message">{review.message}</p>}
      <Values value={review.args ?? {}} />
      <div class="review-foot">
        {mayDecide ? (
          <Controls
            terms={`${effect} Expires ${dateAndTime(review.expiresAt)}.`}
            disabled={busy || !isOpen}
            refusal={isOpen && refusal}
            decide={decide}
          />
        ) : (
          <p class="hint">An editor of the agent must decide this.</p>
        )}
        {!isOpen && (
          <p class="review-outcome">
            <strong role="status">{outcomeOf(review, session.events.value)}</strong>
            {refusal}
          </p>
        )}
      </div>
    </section>
  );
}

function outcomeOf({ callId }: Review, events: SessionEvent[]): string {
  const event = events.findLast(({ type, data }) => type === "review_decision" && data.callId === callId);
  if (event?.type !== "review_decision") return "Closed without a decision";

  const { decision, by } = event.data;
  if (by === "timeout") return "Expired";
  const verb = decision === "confirm" ? "Confirmed" : "Rejected";
  return by ? `${verb} by ${by}` : verb;
}

interface ControlsProps {
  terms: string;
  disabled: boolean;
  refusal: ComponentChildren;
  decide: (decision: Decision, reason?: string) => void;
}

function Controls({ terms, disabled, refusal, decide }: ControlsProps) {
  const [reason, setReason] = useState<string>();

  function reject(event: Event) {
    event.preventDefault();
    decide("reject", reason?.trim());
  }

  if (reason === undefined) {
    return (
      <div class="buttons">
        <p class="hint">{refusal || terms}</p>
        <button type="button" class="btn" disabled={disabled} onClick={() => setReason("")}>
          Reject…
        </button>
        <button type="button" class="btn btn-primary" disabled={disabled} onClick={() => decide("confirm")}>
          <Check /> Confirm
        </button>
      </div>
    );
  }

  return (
    <form class="buttons" onSubmit={reject}>
      {refusal}
      <input
        ref={focus}
        type="text"
        aria-label="Reason"
        placeholder="Reason, for the agent (optional)"
        value={reason}
        onInput={(event) => setReason(event.currentTarget.value)}
      />
      <button type="button" class="btn" onClick={() => setReason(undefined)}>
        Back
      </button>
      <button class="btn btn-danger" disabled={disabled}>
        Reject
      </button>
    </form>
  );
}

const focus = (input: HTMLInputElement | null) => input?.focus();
