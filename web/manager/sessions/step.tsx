/** One line between messages, which may open to show details. */
import { ChevronRight, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { clockTime } from "../format";
import type { Tone } from "../ui/parts";

interface StepProps {
  icon: LucideIcon;
  tone?: Tone;
  ts?: string;
  /** Shown when the step is opened. */
  details?: ComponentChildren;
  children: ComponentChildren;
}

export function Time({ ts }: { ts: string }) {
  return (
    <time dateTime={ts} title={new Date(ts).toLocaleString()}>
      {clockTime(ts)}
    </time>
  );
}

export function Step({ icon: Icon, tone = "neutral", ts, details, children }: StepProps) {
  const line = (
    <>
      <span class={`step-icon tone-${tone}`}>
        <Icon />
      </span>
      <span class="step-text">
        {children}
        {details && <ChevronRight class="chevron" />}
      </span>
      {ts && <Time ts={ts} />}
    </>
  );
  if (!details) {
    return (
      <div class="step">
        <div class="step-line">{line}</div>
      </div>
    );
  }

  return (
    <details class="step">
      <summary class="step-line">{line}</summary>
      <div class="step-details">{details}</div>
    </details>
  );
}
