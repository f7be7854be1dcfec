/** A session as lists show it, and what it means for the operator. */
import type { SessionState, SessionSummary } from "../../client";
import { count, words } from "../format";
import type { Tone } from "../ui/parts";

export const states: SessionState[] = ["running", "awaiting_input", "awaiting_review", "completed", "cancelled"];

export type Summary = SessionSummary;

/** Agent ids have no slash, so this names one session. */
export const keyOf = (agentId: string, sessionId: string) => `${agentId}/${sessionId}`;

/** Whether someone real is waiting: a preview or a sandbox never counts. */
export const isWaiting = (s: Summary) => s.needsPerson && s.kind === "live";

/** Those who wait come first; within each group, the latest activity. */
export function byUrgency(a: Summary, b: Summary): number {
  if (isWaiting(a) !== isWaiting(b)) return isWaiting(a) ? -1 : 1;
  if (a.updatedAt === b.updatedAt) return 0;
  return a.updatedAt > b.updatedAt ? -1 : 1;
}

/** An erased session's id can be used again, so `seq` alone does not order two summaries. */
export function supersedes(next: Summary, known: Summary | undefined): boolean {
  if (!known) return true;
  return next.createdAt === known.createdAt ? next.seq > known.seq : next.createdAt > known.createdAt;
}

export function customerName(s: Summary): string {
  const given = s.userName?.trim() || s.subject;
  if (given) return given;
  if (s.owner === "visitor") return `Visitor ${s.sessionId.slice(-4).toUpperCase()}`;
  return s.owner === "channel" ? s.sessionId.slice(s.sessionId.lastIndexOf(":") + 1) : s.owner;
}

export const stateName = (state: string) => (state === "awaiting_review" ? "Needs a decision" : words(state));

const stateTones: Partial<Record<SessionState, Tone>> = { running: "info", completed: "good" };

/** The one thing that matters most about a session now. */
export function status(s: Summary): { label: string; tone: Tone } {
  if (s.unknownWrites) {
    return { label: s.unknownWrites > 1 ? count(s.unknownWrites, "unknown outcome") : "Unknown outcome", tone: "bad" };
  }
  if (s.state === "awaiting_review") return { label: stateName(s.state), tone: "warn" };
  if (s.handoff) return { label: "Wants a person", tone: "warn" };
  if (s.takenBy && s.needsPerson) return { label: `Waiting for ${s.takenBy}`, tone: "warn" };
  if (s.takenBy) return { label: `With ${s.takenBy}`, tone: "info" };
  if (s.needsPerson) return { label: "Needs a person", tone: "warn" };
  return { label: stateName(s.state), tone: stateTones[s.state] ?? "neutral" };
}
