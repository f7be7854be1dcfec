import { Check, ShieldQuestionMark } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Decision, Review } from "../../client";
import { url } from "../api";
import { dateAndTime } from "../format";
import { useAction } from "../ui/hooks";
import { Failure } from "../ui/parts";
import { Values } from "../ui/values";
import type { OpenSession } from "./open";

/** The calls that wait for a decision. An error stays in view after someone else decides and the card goes. */
export function Reviews({ session }: { session: OpenSession }) {
  const action = useAction();
  const canEdit = session.detail.value?.canEdit;
  const decide = (review: Review, decision: Decision, reason: string) =>
    void action.run(() => session.act(url`/toolCalls/${review.callId}/${decision}`, reason ? { reason } : undefined));

  return (
    <>
      <Failure error={action.error} />
      {session.reviews.value.map((review) => (
        <ReviewCard
          key={review.callId}
          review={review}
          busy={action.busy}
          decide={
            canEdit || review.ownerMayConfirm ? (decision, reason = "") => decide(review, decision, reason) : undefined
          }
        />
      ))}
    </>
  );
}

interface Props {
  review: Review;
  busy: boolean;
  decide: ((decision: Decision, reason?: string) => void) | undefined;
}

function ReviewCard({ review, busy, decide }: Props) {
  const [reason, setReason] = useState<string>();

  function reject(event: Event) {
    event.preventDefault();
    decide?.("reject", reason?.trim());
  }

  return (
    <section class="review" aria-label={`Review of ${review.tool}, call ${review.callId}`}>
      <h3>
        <ShieldQuestionMark />
        <span>
          The agent wants to run <code>{review.tool}</code>
        </span>
      </h3>
      <Values value={review.args ?? {}} />
      {!decide && <p class="hint">An editor of the agent must decide this.</p>}
      {decide && reason === undefined && (
        <div class="buttons">
          <p class="hint">Runs once, with exactly these arguments. Expires {dateAndTime(review.expiresAt)}.</p>
          <button type="button" class="btn" disabled={busy} onClick={() => setReason("")}>
            Reject…
          </button>
          {/* The second click of a double click must not confirm the card that moves up in this one's place. */}
          <button
            type="button"
            class="btn btn-primary"
            disabled={busy}
            onClick={(event) => event.detail < 2 && decide("confirm")}
          >
            <Check /> Confirm
          </button>
        </div>
      )}
      {decide && reason !== undefined && (
        <form class="buttons" onSubmit={reject}>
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
          <button class="btn btn-danger" disabled={busy}>
            Reject
          </button>
        </form>
      )}
    </section>
  );
}

const focus = (input: HTMLInputElement | null) => input?.focus();
