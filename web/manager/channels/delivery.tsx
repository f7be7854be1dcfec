/** How far the messages that carry one event have come. */
import { Check, CheckCheck, Clock, type LucideIcon } from "lucide-preact";
import type { EventData } from "../../client";
import { sentence, words } from "../format";
import { Notice, type Tone } from "../ui/parts";

type Delivery = EventData["delivery"];

/** The statuses of a message that is delivered normally, in order. */
const progress: [status: string, label: string, icon: LucideIcon][] = [
  ["queued", "Waiting to be sent", Clock],
  ["accepted", "Accepted for delivery", Check],
  ["sent", "Sent", Check],
  ["delivered", "Delivered", CheckCheck],
  ["read", "Read", CheckCheck],
];

const problems: Record<string, [string, Tone]> = {
  retrying: ["Not sent yet; trying again", "warn"],
  unknown: ["May not have been sent", "bad"],
  suppressed: ["Not sent", "warn"],
  failed: ["Not delivered", "bad"],
};

/** `parts` holds the last event of each message. One line gives the slowest, and each problem has its own. */
export function DeliveryState({ parts = new Map() }: { parts: Map<number, Delivery> | undefined }) {
  const all = [...parts.values()].sort((a, b) => a.part - b.part);
  const rank = ({ status }: Delivery) => progress.findIndex(([name]) => name === status);
  const onTrack = all.filter((delivery) => rank(delivery) >= 0);
  const withProblems = all.filter((delivery) => rank(delivery) < 0);
  const total = all.at(-1)?.parts ?? 1;
  const someAreQueued = all.length < total && withProblems.length === 0;
  const slowest = progress[someAreQueued ? 0 : Math.min(...onTrack.map(rank))];
  const template = all.find((delivery) => delivery.template)?.template;
  return (
    <>
      {slowest && (
        <Progress state={slowest} share={withProblems.length > 0 ? ` (${onTrack.length} of ${total} messages)` : ""} />
      )}
      {template && (
        <Notice tone="warn">
          The 24-hour window had closed, so the template <code>{template}</code> took this message's place.
        </Notice>
      )}
      {withProblems.map((delivery) => (
        <Problem key={delivery.part} delivery={delivery} />
      ))}
    </>
  );
}

function Progress({ state: [status, label, Icon], share }: { state: (typeof progress)[number]; share: string }) {
  return (
    <p class="report delivery" data-status={status}>
      <Icon />
      {label}
      {share}
    </p>
  );
}

function Problem({ delivery: { status, part, parts, reason, code } }: { delivery: Delivery }) {
  const [label, tone] = problems[status] ?? [words(status), "neutral"];
  return (
    <Notice tone={tone}>
      <strong>
        {label}
        {parts > 1 && ` (message ${part} of ${parts})`}
      </strong>{" "}
      {code && <code>{code}</code>}
      {reason && <p>{sentence(reason)}</p>}
    </Notice>
  );
}
