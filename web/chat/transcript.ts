import type { Decision, EventData, Message, Review, SessionEvent, SubscribedFrame, TurnProps } from "../client";
import { markSubmitted, userTurn } from "../messages/turns";

/** Names a turn the same way while it is pending or live and once it is stored. */
export function keyOf({ from, handledBy, messages }: TurnProps): string {
  const mid = messages[0]?.mid ?? "";
  if (handledBy) return `person ${mid}`;
  if (from === "bot") return `bot ${mid.replace(/-\d+$/, "")}`;
  return `user ${mid}`;
}

/** A chat's state, built from its history and the /watch frames after it. */
export class Transcript {
  turns: TurnProps[];
  /** The last event that `turns` reflects. */
  seq: number;
  live?: TurnProps;
  running = false;
  /** The last turn ended in an error. */
  failed = false;
  person?: "asked" | "here";
  reviews: Review[] = [];
  /** By callId. */
  decisions = new Map<string, Decision>();
  /** The last event that the state above reflects. On subscribing it runs ahead of `seq`. */
  #stateSeq = 0;

  constructor(history: TurnProps[] = [], seq = 0) {
    this.turns = history;
    this.seq = seq;
  }

  /** Returns a transcript of newer history. History has no reviews, so it keeps these. */
  withHistory(history: TurnProps[], seq: number): Transcript {
    const next = new Transcript(history, seq);
    next.reviews = this.reviews;
    next.decisions = this.decisions;
    return next;
  }

  subscribed({ seq, state, handledBy, pendingReviews }: SubscribedFrame) {
    this.#stateSeq = seq;
    this.running = state === "running";
    this.reviews = pendingReviews ?? [];
    if (handledBy === "human") this.person = "here";
    else if (this.person === "here") this.person = undefined;
  }

  /** Applies an event, and returns the reply that it finished, if any. */
  apply(event: SessionEvent): TurnProps | undefined {
    if (event.type === "review_decision") this.decisions.set(event.data.callId, event.data.decision);
    if (event.seq <= this.seq) return;
    this.seq = event.seq;
    if (event.seq > this.#stateSeq) this.#changeState(event);
    switch (event.type) {
      case "user_message":
        this.failed = false;
        if (event.data.submission) this.#markSubmitted(event.data.submission);
        this.turns.push(userTurn(event.data, Date.parse(event.ts) / 1000));
        return;
      case "agent_message":
        this.live = undefined;
        this.turns.push(event.data.turn);
        return event.data.turn;
      case "human_message":
        this.turns.push(event.data.turn);
        return event.data.turn;
      case "handoff_requested":
        this.person ??= "asked";
        return;
      case "error":
        if (!event.data.turnId) return;
        this.failed = true;
        this.live = undefined;
        return;
      case "turn_started":
      case "turn_ended":
      case "takeover":
        this.failed = false;
        this.live = undefined;
    }
  }

  #changeState({ type, data }: SessionEvent) {
    switch (type) {
      case "turn_started":
        this.running = true;
        break;
      case "agent_message":
      case "turn_ended":
      case "error":
        if (data.turnId) this.running = false;
        break;
      case "takeover":
        this.running = false;
        this.person = "here";
        break;
      case "handback":
        this.person = undefined;
        break;
      case "review_request":
        this.reviews.push(data);
        break;
      case "review_decision":
        this.reviews = this.reviews.filter(({ callId }) => callId !== data.callId);
        break;
      case "cancel":
        this.reviews = [];
    }
  }

  #markSubmitted({ mid, submittedData }: NonNullable<EventData["user_message"]["submission"]>) {
    const mark = (message: Message) => (message.mid === mid ? markSubmitted(message, submittedData) : message);
    this.turns = this.turns.map((turn) => {
      const hasForm = turn.messages.some((message) => message.mid === mid);
      return hasForm ? { ...turn, messages: turn.messages.map(mark) } : turn;
    });
  }
}
