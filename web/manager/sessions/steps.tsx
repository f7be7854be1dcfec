/** What happens between messages: calls, decisions, flow nodes and how each turn went. */
import {
  Bell, BellOff, BookOpen, Bot, Check, ChevronRight, CircleDot, CircleStop, Flag, Hand, Play, Rewind, Scissors, Terminal, UserRound,
  Variable, Workflow, Wrench, X, type LucideIcon,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { EventData, Json, Report, SessionEvent } from "../../client";
import { clockTime, count, dateAndTime, duration, sentence, words } from "../format";
import { Badge, Notice, type Tone } from "../ui/parts";
import { Values } from "../ui/values";
import type { Call, Log } from "./log";
import rules from "./rules.json";

interface StepProps {
  icon: LucideIcon;
  tone?: Tone;
  ts?: string;
  /** Shown when the step is opened. */
  details?: ComponentChildren;
  children: ComponentChildren;
}

export function Time({ ts }: { ts: string }) {
  return <time dateTime={ts} title={new Date(ts).toLocaleString()}>{clockTime(ts)}</time>;
}

export function Step({ icon: Icon, tone = "neutral", ts, details, children }: StepProps) {
  const line = (
    <>
      <span class={`step-icon tone-${tone}`}><Icon /></span>
      <span class="step-text">{children}{details && <ChevronRight class="chevron" />}</span>
      {ts && <Time ts={ts} />}
    </>
  );
  if (!details) return <div class="step"><div class="step-line">{line}</div></div>;
  return (
    <details class="step">
      <summary class="step-line">{line}</summary>
      <div class="step-details">{details}</div>
    </details>
  );
}

const results: Record<string, [string, Tone]> = {
  ok: ["Done", "good"],
  error: ["Failed", "bad"],
  rejected: ["Rejected", "neutral"],
  skipped: ["Skipped in preview", "neutral"],
  cancelled: ["Cancelled", "neutral"],
  unknown: ["Unknown outcome", "bad"],
};

function callStatus({ reviewed, decision, result }: Call): [label: string, tone: Tone] {
  if (result) return results[result.status] ?? [words(result.status), "neutral"];
  if (reviewed && !decision) return ["Needs a decision", "warn"];
  if (decision?.decision === "reject") return ["Rejected", "neutral"];
  return ["Running", "info"];
}

function CallStep({ call, ts }: { call: Call; ts: string }) {
  const { request, result } = call;
  const [label, tone] = callStatus(call);
  const details = (
    <>
      {request && <><h3>Arguments</h3><Values value={request.args} /></>}
      {result && <><h3>Result</h3><Values value={result.output} /></>}
      <p class="hint">{request?.write ? "Write" : "Call"} <code>{(request ?? result)?.callId}</code></p>
    </>
  );
  return (
    <Step icon={Wrench} ts={ts} details={details}>
      <code>{(request ?? result)?.tool}</code> <Badge tone={tone}>{label}</Badge>
      {result?.simulated && <> <Badge>Simulated</Badge></>}
      {result?.durationMs ? ` ${duration(result.durationMs)}` : ""}
    </Step>
  );
}

function UnknownWrite({ result, call }: { result: EventData["tool_result"]; call: Call }) {
  return (
    <div class="unknown-write">
      <Notice tone="bad">
        <strong>Nobody knows whether <code>{result.tool}</code> went through.</strong>
        <p>It was sent and not answered, and it will not be sent again. Check in the system that received it, under the idempotency key <code>{result.callId}</code>.</p>
        {call.request && <Values value={call.request.args} />}
      </Notice>
    </div>
  );
}

function figuresOf(report: Report): string[] {
  const { model, inputTokens = 0, outputTokens = 0, cachedTokens, firstFrameMs, durationMs } = report;
  const figures: string[] = [];
  if (model) figures.push(model);
  if (inputTokens > 0) figures.push(`${count(inputTokens, "token")} in, ${outputTokens.toLocaleString()} out`);
  else if (outputTokens > 0) figures.push(`${count(outputTokens, "token")} out`);
  if (cachedTokens) figures.push(`${cachedTokens.toLocaleString()} cached`);
  if (firstFrameMs) figures.push(`first words in ${duration(firstFrameMs)}`);
  if (durationMs) figures.push(`${duration(durationMs)} in all`);
  return figures;
}

/** What was removed from a turn and why, what it drew on, and what it cost. */
export function TurnReport({ report }: { report: Report & Partial<EventData["agent_message"]> }) {
  const { dropped = [], sources = [], notes = [] } = report;
  const figures = figuresOf(report);
  const reasons: Record<string, string> = rules;
  const removals = dropped.map(({ rule, path }) => <li>{reasons[rule] ?? words(rule)} <span class="hint"><code>{rule}</code> at <code>{path}</code></span></li>);
  const passages = sources.map(({ title, document, score }) => <li>{title || document} <span class="hint">{document} · score {score.toFixed(2)}</span></li>);
  return (
    <>
      {figures.length > 0 && <p class="report">{figures.map((figure, i) => <><span>{figure}{i < figures.length - 1 && " ·"}</span> </>)}</p>}
      {dropped.length > 0 && <Step icon={Scissors} tone="warn" details={<ul>{removals}</ul>}>{count(dropped.length, "part")} removed or changed</Step>}
      {sources.length > 0 && <Step icon={BookOpen} details={<ul>{passages}</ul>}>Given {count(sources.length, "passage")} of knowledge</Step>}
      {notes.map((note) => <Notice tone="warn">{note}</Notice>)}
    </>
  );
}

const who = (by: string | undefined, otherwise: string) => <strong>{by || otherwise}</strong>;
const because = (reason: string | undefined) => (reason ? `: ${reason}` : "");

/** Draws an event that is not a message. Without `all`, only those that an operator must not miss. */
export function stepOf(event: SessionEvent, log: Log, all: boolean): ComponentChildren {
  const { type, data, ts } = event;
  switch (type) {
    case "error":
      return <Notice tone="bad"><strong>{data.turnId ? "The agent could not answer" : "Error"}</strong> <code>{data.code}</code><p>{sentence(data.message)}</p></Notice>;
    case "tool_call":
      return (all || data.write) && <CallStep call={log.calls.get(data.callId) ?? {}} ts={ts} />;
    case "tool_result": {
      const call = log.calls.get(data.callId) ?? {};
      if (data.status === "unknown") return <UnknownWrite result={data} call={call} />;
      return all && !call.request && <CallStep call={call} ts={ts} />;
    }
    case "review_decision": {
      const tool = <code>{log.calls.get(data.callId)?.request?.tool ?? data.callId}</code>;
      const confirmed = data.decision === "confirm";
      const verb = confirmed ? "confirmed" : "rejected";
      return <Step icon={confirmed ? Check : X} tone={confirmed ? "good" : "bad"} ts={ts}>{data.by ? <>{who(data.by, "")} {verb}</> : words(verb)} {tool}{because(data.reason)}</Step>;
    }
    case "handoff_requested":
      return <Step icon={Hand} tone="warn" ts={ts}>The agent asked for {data.to || "a person"}{because(data.reason)}</Step>;
    case "takeover":
      return <Step icon={UserRound} tone="info" ts={ts}>{who(data.by, "A person")} took over</Step>;
    case "handback":
      return <Step icon={Bot} tone="info" ts={ts}>{who(data.by, "A person")} handed back to the agent</Step>;
    case "cancel":
      return <Step icon={CircleStop} ts={ts}>{who(data.by, "The customer")} cancelled{because(data.reason)}</Step>;
    case "consent":
      return (
        <Step icon={data.optedOut ? BellOff : Bell} tone={data.optedOut ? "warn" : "good"} ts={ts}>
          The customer opted {data.optedOut ? "out" : "back in"}{data.keyword && <> with <code>{data.keyword}</code></>}{data.optedOut && ". Replies are not sent until they opt back in."}
        </Step>
      );
    case "completed":
      return <Step icon={Flag} tone="good" ts={ts}>The flow reached its end</Step>;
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
      return null;
    case "turn_started":
      return data.attempt > 1 && <Step icon={Play} tone="warn" ts={ts}>The turn was picked up again (attempt {data.attempt})</Step>;
    case "turn_ended": {
      const endedEarly = data.outcome !== "answered" && data.outcome !== "review";
      return <>{endedEarly && <Step icon={CircleStop} ts={ts}>No reply ({words(data.outcome).toLowerCase()}){because(data.reason)}</Step>}<TurnReport report={data} /></>;
    }
    case "trigger":
      return <Step icon={Play} ts={ts}>{data.name === "start" ? "The chat was opened" : <>Triggered by <code>{data.name}</code></>}</Step>;
    case "node_entered":
      return <Step icon={Workflow} ts={ts}>Entered node <code>{data.nodeId}</code>{data.until ? `, to wait until ${dateAndTime(data.until)}` : data.waits && ", to wait for a reply"}</Step>;
    case "rewind":
      return <Step icon={Rewind} ts={ts}>{who(data.by, "An editor")} rewound to node <code>{data.nodeId}</code></Step>;
    case "output":
      return (
        <Step icon={data.kind === "command" ? Terminal : Variable} ts={ts} details={<Values value={data.value} />}>
          {data.kind === "command" ? "Sent the command" : "Captured"} <code>{data.name}</code>
        </Step>
      );
    default:
      return <Step icon={CircleDot} ts={ts} details={<Values value={data as Json} />}>{words(type)}</Step>;
  }
}
