import { ArrowDown } from "lucide-preact";
import { Fragment, type ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { EventData, SessionEvent, TurnProps } from "../../client";
import { TurnView, userTurn } from "../../messages";
import { DeliveryState } from "../channels/delivery";
import { fullDate, words } from "../format";
import { useAction, useFollowEnd } from "../ui/hooks";
import { Badge, Failure } from "../ui/parts";
import { stepOf } from "./events";
import { readLog, withAnswers, type Log } from "./log";
import type { OpenSession } from "./open";
import { TurnReport } from "./report";
import { Time } from "./step";

/** Draws a reply, which may still be `growing`. */
export type DrawTurn = (turn: TurnProps, growing: boolean) => ComponentChildren;

interface Props {
  session: OpenSession;
  customer: string;
  agent: string;
  allSteps: boolean;
  /** Replies go out through a channel, which reports how far each has come. */
  delivered?: boolean;
  /** Keep it the same between renders: a new one draws the whole log again. */
  drawTurn?: DrawTurn;
  children?: ComponentChildren;
}

const readOnly: DrawTurn = (turn) => <TurnView turn={turn} />;

export function Timeline({
  session,
  customer,
  agent,
  allSteps,
  delivered = false,
  drawTurn = readOnly,
  children,
}: Props) {
  const { ref, following, toEnd } = useFollowEnd();
  const earlier = useAction();
  const events = session.events.value;
  const log = useMemo(() => readLog(events), [events]);
  const entries = useMemo(() => {
    let lastDay = "";
    return events.map((event) => {
      const day = fullDate(event.ts);
      const newDay = day !== lastDay;
      lastDay = day;
      return (
        <Fragment key={event.seq}>
          {newDay && <p class="day">{day}</p>}
          {entryOf(event, log, { customer, agent, allSteps, delivered, drawTurn })}
        </Fragment>
      );
    });
  }, [log, customer, agent, allSteps, delivered, drawTurn]);

  return (
    <div class="timeline">
      <div class="scroll" ref={ref} tabindex={0} role="group" aria-label="Conversation">
        <div class="entries">
          {(events[0]?.seq ?? 1) > 1 && (
            <button
              type="button"
              class="btn earlier"
              disabled={earlier.busy}
              onClick={() => void earlier.run(() => session.loadEarlier())}
            >
              Show earlier steps
            </button>
          )}
          <Failure error={earlier.error} />
          {entries}
          {log.running && <Writing session={session} turnId={log.running} agent={agent} drawTurn={drawTurn} />}
          {children}
        </div>
      </div>
      {!following && (
        <button type="button" class="btn to-end" onClick={toEnd}>
          <ArrowDown /> Latest
        </button>
      )}
    </div>
  );
}

function entryOf(
  event: SessionEvent,
  log: Log,
  { customer, agent, allSteps, delivered, drawTurn }: Required<Omit<Props, "session" | "children">>,
): ComponentChildren {
  const { type, data, ts, seq } = event;
  const delivery = delivered && <DeliveryState parts={log.deliveries.get(seq)} />;
  switch (type) {
    case "user_message": {
      const text = data.text || (data.submission?.summary ?? "");
      return (
        <Entry from="customer" name={customer} ts={ts}>
          <TurnView turn={userTurn({ ...data, text }, 0)} />
        </Entry>
      );
    }
    case "human_message":
      return (
        <Entry from="person" name={data.by ?? "A person"} ts={ts}>
          {drawTurn(data.turn, false)}
          {delivery}
        </Entry>
      );
    case "agent_message": {
      const cutShort = data.incomplete || !["answered", "review"].includes(data.outcome);
      const mark = cutShort && (
        <Badge tone="warn">{data.outcome === "answered" ? "Incomplete" : words(data.outcome)}</Badge>
      );
      const withheld = delivered && (cutShort || data.turn.messages.length === 0) && !log.deliveries.has(seq);
      return (
        <Entry from="agent" name={agent} ts={ts} mark={mark}>
          {drawTurn(withAnswers(data.turn, log), false)}
          {withheld ? <p class="report">Not sent</p> : delivery}
          {allSteps && <TurnReport report={data} />}
        </Entry>
      );
    }
    case "channel_notice":
      return <AutomaticAnswer notice={data} customer={customer} ts={ts} drawTurn={drawTurn} delivery={delivery} />;
    case "error":
      return (
        <>
          {stepOf(event, log, allSteps)}
          {log.deliveries.has(seq) && (
            <Entry from="agent" name="The agent's fallback message">
              {delivery}
            </Entry>
          )}
        </>
      );
    default:
      return stepOf(event, log, allSteps);
  }
}

interface AutomaticProps {
  notice: EventData["channel_notice"];
  customer: string;
  ts: string;
  drawTurn: DrawTurn;
  delivery: ComponentChildren;
}

/** A message that the channel dealt with by itself, such as HELP or a voice note. */
function AutomaticAnswer({ notice: { received, text }, customer, ts, drawTurn, delivery }: AutomaticProps) {
  const answer = useMemo((): TurnProps => {
    const item = { type: "text", payload: { message: text ?? "" } } as const;
    return { from: "bot", ts: 0, messages: [{ from: "bot", type: "text", ts: 0, mid: "notice", item }] };
  }, [text]);

  return (
    <>
      {received && (
        <Entry from="customer" name={customer} ts={ts} mark={<Badge>Not shown to the agent</Badge>}>
          <TurnView turn={userTurn({ text: received, mid: ts }, 0)} />
        </Entry>
      )}
      {text && (
        <Entry from="agent" name="Automatic answer" ts={ts}>
          {drawTurn(answer, false)}
          {delivery}
        </Entry>
      )}
    </>
  );
}

interface EntryProps {
  from: "customer" | "agent" | "person";
  name: string;
  ts?: string;
  mark?: ComponentChildren;
  children: ComponentChildren;
}

function Entry({ from, name, ts, mark, children }: EntryProps) {
  return (
    <div class={`said by-${from}`}>
      <p class="said-by">
        <strong class="clip">{name}</strong>
        {ts && <Time ts={ts} />}
        {mark}
      </p>
      {children}
    </div>
  );
}

/** The running turn. It alone is drawn again for each snapshot. */
function Writing({
  session,
  turnId,
  agent,
  drawTurn,
}: {
  session: OpenSession;
  turnId: string;
  agent: string;
  drawTurn: DrawTurn;
}) {
  const live = session.live.value;
  return (
    <Entry from="agent" name={agent}>
      {live?.turnId === turnId && drawTurn(live.turn, true)}
      <span class="typing" role="img" aria-label="Writing">
        <i />
        <i />
        <i />
      </span>
    </Entry>
  );
}
