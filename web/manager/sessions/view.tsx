import { signal } from "@preact/signals";
import { ArrowLeft, CircleStop, Download, Info, ListTree, SearchX } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { isRendered } from "../channels/render";
import { ChannelTurn } from "../channels/sends";
import { channelName, count, words } from "../format";
import { paths } from "../route";
import { Confirm } from "../ui/confirm";
import { useAction } from "../ui/hooks";
import { Avatar, Badge, Empty, Failure, Loading, Notice } from "../ui/parts";
import { useTitle, useWorkspace } from "../workspace";
import { SessionDetails } from "./details";
import { SessionFooter } from "./footer";
import { useOpenSession, type OpenSession } from "./open";
import { customerName, keyOf, status, type Summary } from "./summary";
import { Timeline, type DrawTurn } from "./timeline";

const allSteps = signal(true);
const showDetails = signal(innerWidth >= 1400);

export function SessionView({ agentId, sessionId }: { agentId: string; sessionId: string }) {
  const workspace = useWorkspace();
  const session = useOpenSession(agentId, sessionId);
  const listed = workspace.inbox.sessions.value.find((s) => s.sessionId === sessionId && s.agentRid === agentId);
  const summary = session.summary(listed);
  const error = session.error.value;
  useTitle(summary && !error ? customerName(summary) : "Session");
  if (summary && !error) return <Loaded session={session} summary={summary} />;

  const isMissing = error?.code === "NOT_FOUND";
  const back = (
    <a class="btn" href={paths.sessions + location.search}>
      All sessions
    </a>
  );

  return (
    <section class="session" aria-label="Session">
      {!error && <Loading what="the session" />}
      {isMissing && (
        <Empty icon={SearchX} title="Session not found">
          <p>It was erased, or your key may not see it.</p>
          {back}
        </Empty>
      )}
      {error && !isMissing && (
        <div class="empty">
          <Failure error={error} retry={() => session.open()} />
          {back}
        </div>
      )}
    </section>
  );
}

function download(name: string, json: string) {
  const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  const link = document.createElement("a");
  link.href = href;
  link.download = `${name.replace(/[^\w.-]+/g, "-")}.json`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Loaded({ session, summary }: { session: OpenSession; summary: Summary }) {
  const agentName = useWorkspace().agent(summary.agentRid)?.name ?? summary.agentRid;
  const exporting = useAction();
  const [cancelling, setCancelling] = useState(false);
  const name = customerName(summary);
  const key = keyOf(summary.agentRid, summary.sessionId);
  const { label, tone } = status(summary);
  const hasEnded = summary.state === "cancelled" || summary.state === "completed";
  const delivered = summary.owner === "channel";
  const asSent = isRendered(summary.channel) && (delivered || summary.kind === "preview");
  const drawSent = useMemo(
    (): DrawTurn => (turn, growing) =>
      !growing && <ChannelTurn agentId={summary.agentRid} channel={summary.channel} turn={turn} />,
    [summary.agentRid, summary.channel],
  );

  return (
    <section class={showDetails.value ? "session with-facts" : "session"} aria-label="Session">
      <header class="session-head">
        <a class="btn btn-quiet btn-icon phone-only" href={paths.sessions + location.search} aria-label="All sessions">
          <ArrowLeft />
        </a>
        <Avatar name={name} seed={key} />
        <div class="session-name">
          <h2 class="clip">
            <bdi>{name}</bdi>
          </h2>
          <p class="hint">
            <Badge tone={tone}>{label}</Badge>
            {summary.kind !== "live" && <Badge>{words(summary.kind)}</Badge>}
            <span class="clip">
              {channelName(summary.channel)} · {agentName}
            </span>
          </p>
        </div>
        <div class="buttons">
          <button
            type="button"
            class="btn btn-quiet btn-shrinks"
            title="Show every step"
            aria-pressed={allSteps.value}
            onClick={() => (allSteps.value = !allSteps.value)}
          >
            <ListTree />
            <span>Steps</span>
          </button>
          <button
            type="button"
            class="btn btn-quiet btn-shrinks"
            title="Export as JSON"
            disabled={exporting.busy}
            onClick={() => void exporting.run(async () => download(key, await session.export()))}
          >
            <Download />
            <span>Export</span>
          </button>
          <button
            type="button"
            class="btn btn-quiet btn-shrinks"
            title="Cancel the session"
            disabled={hasEnded}
            onClick={() => setCancelling(true)}
          >
            <CircleStop />
            <span>Cancel</span>
          </button>
          <button
            type="button"
            class="btn btn-quiet btn-icon"
            title="Details"
            aria-label="Details"
            aria-pressed={showDetails.value}
            onClick={() => (showDetails.value = !showDetails.value)}
          >
            <Info />
          </button>
        </div>
      </header>
      <div class="conversation">
        <Failure error={exporting.error} />
        {summary.unknownWrites ? (
          <Notice tone="bad" role="alert">
            <strong>{count(summary.unknownWrites, "write")} may or may not have happened.</strong> Check in the system
            that received it. Taking over clears this warning.
          </Notice>
        ) : null}
        <Timeline
          session={session}
          customer={name}
          agent={agentName}
          allSteps={allSteps.value}
          delivered={delivered}
          drawTurn={asSent ? drawSent : undefined}
        />
        <SessionFooter session={session} summary={summary} />
      </div>
      {showDetails.value && <SessionDetails session={session} summary={summary} agentName={agentName} />}
      {cancelling && (
        <Confirm
          title="Cancel this session?"
          verb="Cancel session"
          action={() => session.act("/cancel")}
          onClose={() => setCancelling(false)}
        >
          <p>
            The agent stops, and calls that wait for review are dropped. A new message from the customer reopens it.
          </p>
        </Confirm>
      )}
    </section>
  );
}
