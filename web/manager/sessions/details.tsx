import { channelName, dateAndTime, words } from "../format";
import { paths } from "../route";
import { Values } from "../ui/values";
import { readLog } from "./log";
import type { OpenSession } from "./open";
import type { Summary } from "./summary";

/** What is known of a session, beside its conversation. */
export function SessionDetails({
  session,
  summary,
  agentName,
}: {
  session: OpenSession;
  summary: Summary;
  agentName: string;
}) {
  const events = session.events.value;
  const { turns, inputTokens, outputTokens } = readLog(events);
  const variables = session.variables.value;
  const about = {
    Agent: <a href={paths.agent(summary.agentRid)}>{agentName}</a>,
    Channel: channelName(summary.channel),
    State: words(summary.state),
    Node: summary.nodeId,
    Owner: summary.owner,
    "Verified as": summary.subject,
    Markings: summary.markings?.join(", "),
    Started: dateAndTime(summary.createdAt),
    ID: <code>{summary.sessionId}</code>,
  };
  const usage = { Turns: turns, "Tokens in": inputTokens, "Tokens out": outputTokens };
  return (
    <aside class="facts" aria-label="Details" tabindex={0}>
      <h3>Session</h3>
      <dl>
        {Object.entries(about).map(
          ([name, value]) =>
            value && (
              <div>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      <h3>{(events[0]?.seq ?? 1) > 1 ? "Usage of the steps shown" : "Usage"}</h3>
      <dl>
        {Object.entries(usage).map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value.toLocaleString()}</dd>
          </div>
        ))}
      </dl>
      {Object.keys(variables).length > 0 && (
        <>
          <h3>Inputs and variables</h3>
          <p class="hint">As the customer gave them, not verified.</p>
          <Values value={variables} />
        </>
      )}
    </aside>
  );
}
