/** How far the messages that carry one event have come. */
import { Check, CheckCheck, Clock, type LucideIcon } from "lucide-preact";
import type { EventData } from "../../client";
import { sentence, words } from "../format";
import { Notice, type Tone } from "../ui/parts";

type Delivery = EventData["delivery"];

/** The way of a message that meets no trouble, in order. */
const progress: [status: string, label: string, icon: LucideIcon][] = [
  ["queued", "Waiting to be sent", Clock],
  ["accepted", "Accepted for delivery", Check],
  ["sent", "Sent", Check],
  ["delivered", "Delivered", CheckCheck],
  ["read", "Read", CheckCheck],
];

const troubles: Record<string, [string, Tone]> = {
  retrying: ["Not sent yet; trying again", "warn"],
  unknown: ["May not have been sent", "bad"],
  suppressed: ["Not sent", "warn"],
  failed: ["Not delivered", "bad"],
};

/** `parts` holds the last event of each message. One line gives the slowest, and each trouble has its own. */
export function DeliveryState({ parts = new Map() }: { parts: Map<number, Delivery> | undefined }) {
  const all = [...parts.values()].sort((a, b) => a.part - b.part);
  const rank = ({ status }: Delivery) => progress.findIndex(([name]) => name === status);
  const fine = all.filter((delivery) => rank(delivery) >= 0);
  const troubled = all.filter((delivery) => rank(delivery) < 0);
  const total = all.at(-1)?.parts ?? 1;
  const unbegun = all.length < total && troubled.length === 0;
  const slowest = progress[unbegun ? 0 : Math.min(...fine.map(rank))];
  const template = all.find((delivery) => delivery.template)?.template;
  return (
    <>
      {slowest && <Progress state={slowest} share={troubled.length > 0 ? ` (${fine.length} of ${total} messages)` : ""} />}
      {template && <Notice tone="warn">The 24-hour window had closed, so the template <code>{template}</code> took this message's place.</Notice>}
      {troubled.map((delivery) => <Trouble key={delivery.part} delivery={delivery} />)}
    </>
  );
}

function Progress({ state: [status, label, Icon], share }: { state: (typeof progress)[number]; share: string }) {
  return <p class="report delivery" data-status={status}><Icon />{label}{share}</p>;
}

function Trouble({ delivery: { status, part, parts, reason, code } }: { delivery: Delivery }) {
  const [label, tone] = troubles[status] ?? [words(status), "neutral"];
  return (
    <Notice tone={tone}>
      <strong>{label}{parts > 1 && ` (message ${part} of ${parts})`}</strong> {code && <code>{code}</code>}
      {reason && <p>{sentence(reason)}</p>}
    </Notice>
  );
}
