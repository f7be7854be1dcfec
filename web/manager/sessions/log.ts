/** Gathers the events that belong together, such as a call and its result. */
import type { EventData, Message, SessionEvent, TurnProps } from "../../client";
import { markSubmitted } from "../../messages";

export interface Call {
  request?: EventData["tool_call"];
  reviewed?: boolean;
  decision?: EventData["review_decision"];
  result?: EventData["tool_result"];
}

type Submission = NonNullable<EventData["user_message"]["submission"]>;

export interface Log {
  calls: Map<string, Call>;
  /** By the mid of the form that was answered. */
  submissions: Map<string, Submission>;
  /** By the seq of the event that was sent, and then by part. */
  deliveries: Map<number, Map<number, EventData["delivery"]>>;
  /** The turn that has started and not ended. */
  running?: string;
  turns: number;
  inputTokens: number;
  outputTokens: number;
}

export function readLog(events: SessionEvent[]): Log {
  const log: Log = {
    calls: new Map(),
    submissions: new Map(),
    deliveries: new Map(),
    turns: 0,
    inputTokens: 0,
    outputTokens: 0,
  };
  const add = (callId: string, part: Call) => log.calls.set(callId, { ...log.calls.get(callId), ...part });
  for (const { type, data } of events) {
    switch (type) {
      case "tool_call":
        add(data.callId, { request: data });
        break;
      case "review_request":
        add(data.callId, { reviewed: true });
        break;
      case "review_decision":
        add(data.callId, { decision: data });
        break;
      case "tool_result":
        add(data.callId, { result: data });
        break;
      case "user_message":
        if (data.submission) log.submissions.set(data.submission.mid, data.submission);
        break;
      case "delivery": {
        const parts = log.deliveries.get(data.of) ?? new Map<number, typeof data>();
        parts.set(data.part, data);
        log.deliveries.set(data.of, parts);
        break;
      }
      case "turn_started":
        log.running = data.turnId;
        break;
      case "agent_message":
      case "turn_ended":
        log.turns++;
        log.inputTokens += data.inputTokens ?? 0;
        log.outputTokens += data.outputTokens ?? 0;
    }

    const ends = type === "agent_message" || type === "turn_ended" || type === "error";
    if (type === "takeover" || (ends && data.turnId === log.running)) log.running = undefined;
  }

  return log;
}

/** The turn as the customer's history shows it: with their answers in its forms. */
export function withAnswers(turn: TurnProps, { submissions }: Log): TurnProps {
  if (!turn.messages.some(({ mid }) => submissions.has(mid))) return turn;
  const answer = (message: Message): Message => {
    const submission = submissions.get(message.mid);
    return submission ? markSubmitted(message, submission.submittedData) : message;
  };

  return { ...turn, messages: turn.messages.map(answer) };
}
