/** The events that are not messages: calls, decisions, flow nodes and how each turn went. */
import {
  Bell,
  BellOff,
  Bot,
  Check,
  CircleDot,
  CircleStop,
  Flag,
  Hand,
  Play,
  Rewind,
  Terminal,
  UserRound,
  Variable,
  Workflow,
  X,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Json, SessionEvent } from "../../client";
import { dateAndTime, sentence, words } from "../format";
import { Notice } from "../ui/parts";
import { Values } from "../ui/values";
import { CallStep, UnknownWrite } from "./calls";
import type { Log } from "./log";
import { TurnReport } from "./report";
import { Step } from "./step";

const who = (by: string | undefined, otherwise: string) => <strong>{by || otherwise}</strong>;
const because = (reason: string | undefined) => (reason ? `: ${reason}` : "");

/** Draws an event that is not a message. Without `all`, only those that an operator must not miss. */
export function stepOf(event: SessionEvent, log: Log, all: boolean): ComponentChildren {
  const { type, data, ts } = event;
  switch (type) {
    case "error":
      return (
        <Notice tone="bad">
          <strong>{data.turnId ? "The agent could not answer" : "Error"}</strong> <code>{data.code}</code>
          <p>{sentence(data.message)}</p>
        </Notice>
      );
    case "tool_call": {
      const call = log.calls.get(data.callId) ?? {};
      return (all || data.write || call.reviewed) && <CallStep call={call} ts={ts} />;
    }
    case "tool_result": {
      const call = log.calls.get(data.callId) ?? {};
      if (data.status === "unknown") return <UnknownWrite result={data} call={call} />;
      return all && !call.request && <CallStep call={call} ts={ts} />;
    }
    case "review_decision": {
      const tool = <code>{log.calls.get(data.callId)?.request?.tool ?? data.callId}</code>;
      const confirmed = data.decision === "confirm";
      const verb = confirmed ? "confirmed" : "rejected";
      return (
        <Step icon={confirmed ? Check : X} tone={confirmed ? "good" : "bad"} ts={ts}>
          {data.by ? (
            <>
              {who(data.by, "")} {verb}
            </>
          ) : (
            words(verb)
          )}{" "}
          {tool}
          {because(data.reason)}
        </Step>
      );
    }
    case "handoff_requested":
      return (
        <Step icon={Hand} tone="warn" ts={ts}>
          The agent asked for {data.to || "a person"}
          {because(data.reason)}
        </Step>
      );
    case "takeover":
      return (
        <Step icon={UserRound} tone="info" ts={ts}>
          {who(data.by, "A person")} took over
        </Step>
      );
    case "handback":
      return (
        <Step icon={Bot} tone="info" ts={ts}>
          {who(data.by, "A person")} handed back to the agent
        </Step>
      );
    case "cancel":
      return (
        <Step icon={CircleStop} ts={ts}>
          {who(data.by, "The customer")} cancelled{because(data.reason)}
        </Step>
      );
    case "consent":
      return (
        <Step icon={data.optedOut ? BellOff : Bell} tone={data.optedOut ? "warn" : "good"} ts={ts}>
          The customer opted {data.optedOut ? "out" : "back in"}
          {data.keyword && (
            <>
              {" "}
              with <code>{data.keyword}</code>
            </>
          )}
          {data.optedOut && ". Replies are not sent until they opt back in."}
        </Step>
      );
    case "completed":
      return (
        <Step icon={Flag} tone="good" ts={ts}>
          The flow reached its end
        </Step>
      );
    default:
      return all && detailOf(event);
  }
}

function detailOf(event: SessionEvent): ComponentChildren {
  const { type, data, ts } = event;
  switch (type) {
    case "session_created":
    case "delivery":
    case "review_request":
    case "tool_started":
    case "remote_started":
    case "remote_ended":
      return null;
    case "turn_started":
      return (
        data.attempt > 1 && (
          <Step icon={Play} tone="warn" ts={ts}>
            The turn was picked up again (attempt {data.attempt})
          </Step>
        )
      );
    case "turn_ended": {
      const endedEarly = data.outcome !== "answered" && data.outcome !== "review";
      return (
        <>
          {endedEarly && (
            <Step icon={CircleStop} ts={ts}>
              No reply ({words(data.outcome).toLowerCase()}){because(data.reason)}
            </Step>
          )}
          <TurnReport report={data} />
        </>
      );
    }
    case "trigger":
      return (
        <Step icon={Play} ts={ts}>
          {data.name === "start" ? (
            "The chat was opened"
          ) : (
            <>
              Triggered by <code>{data.name}</code>
            </>
          )}
        </Step>
      );
    case "node_entered":
      return (
        <Step icon={Workflow} ts={ts}>
          Entered node <code>{data.nodeId}</code>
          {data.until ? `, to wait until ${dateAndTime(data.until)}` : data.waits && ", to wait for a reply"}
        </Step>
      );
    case "rewind":
      return (
        <Step icon={Rewind} ts={ts}>
          {who(data.by, "An editor")} rewound to node <code>{data.nodeId}</code>
        </Step>
      );
    case "output":
      return (
        <Step icon={data.kind === "command" ? Terminal : Variable} ts={ts} details={<Values value={data.value} />}>
          {data.kind === "command" ? "Sent the command" : "Captured"} <code>{data.name}</code>
        </Step>
      );
    default:
      return (
        <Step icon={CircleDot} ts={ts} details={<Values value={data as Json} />}>
          {words(type)}
        </Step>
      );
  }
}
