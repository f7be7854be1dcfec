/** The small pieces that every view is made of. */
import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ApiError } from "../api";
import { sentence } from "../format";

export type Tone = "neutral" | "info" | "good" | "warn" | "bad";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

const noticeIcons = { neutral: Info, info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone: Tone;
  role?: "alert" | "status";
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, role, action, children }: NoticeProps) {
  const Icon = noticeIcons[tone];
  return (
    <div class={`notice tone-${tone}`} role={role}>
      <Icon />
      <div class="notice-text">{children}</div>
      {action}
    </div>
  );
}

export function Failure({ error, retry }: { error: ApiError | undefined; retry?: () => unknown }) {
  if (!error) return null;
  return (
    <Notice
      tone="bad"
      role="alert"
      action={
        retry && (
          <button type="button" class="btn" onClick={retry}>
            Try again
          </button>
        )
      }
    >
      {sentence(error.message)
        .split(/`([^`]+)`/)
        .map((part, i) => (i % 2 ? <code>{part}</code> : part))}
    </Notice>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div class="empty" role="status">
      <span class="spinner" />
      <p>Loading {what}…</p>
    </div>
  );
}

/** Initials, on a colour that `seed` always gives. */
export function Avatar({ name, seed = name }: { name: string; seed?: string }) {
  const initials = (name.match(/(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu) ?? ["?"]).slice(0, 2).join("");
  const hue = [...seed].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 997, 0) % 6;
  return <span class={`avatar hue-${hue}`} aria-hidden="true" data-initials={initials.toUpperCase()} />;
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 32 32" aria-hidden="true">
      <rect width="32" height="32" rx="8" />
      <path d="M10 23v-6a5 5 0 0 1 5-5h8m-4-4 4 4-4 4" />
    </svg>
  );
}
