/** A tool call and its result. */
import { Wrench } from "lucide-preact";
import type { EventData } from "../../client";
import { duration, words } from "../format";
import { Badge, Notice, type Tone } from "../ui/parts";
import { Values } from "../ui/values";
import type { Call } from "./log";
import { Step } from "./step";

const results: Record<string, [string, Tone]> = {
  ok: ["Done", "good"],
  error: ["Failed", "bad"],
  rejected: ["Rejected", "neutral"],
  skipped: ["Skipped in preview", "neutral"],
  cancelled: ["Cancelled", "neutral"],
  unknown: ["Unknown outcome", "bad"],
};

function callStatus({ request, reviewed, decision, result }: Call): [label: string, tone: Tone] {
  // In a live session too, a remote agent may leave its own call without a result.
  if (request?.remote && result?.status === "skipped") return ["No result", "neutral"];
  if (result) return results[result.status] ?? [words(result.status), "neutral"];
  if (reviewed && !decision) return ["Needs a decision", "warn"];
  if (decision?.decision === "reject") return ["Rejected", "neutral"];
  return ["Running", "info"];
}

export function CallStep({ call, ts }: { call: Call; ts: string }) {
  const { request, result } = call;
  const [label, tone] = callStatus(call);
  const details = (
    <>
      {request && (
        <>
          <h3>Arguments</h3>
          <Values value={request.args} />
        </>
      )}
      {result && (
        <>
          <h3>Result</h3>
          <Values value={result.output} />
        </>
      )}
      <p class="hint">
        {request?.write ? "Write" : "Call"} <code>{(request ?? result)?.callId}</code>
        {request?.remote && ". The remote agent runs this tool, and Turnway only logs it."}
      </p>
    </>
  );

  return (
    <Step icon={Wrench} ts={ts} details={details}>
      <code>{(request ?? result)?.tool}</code> <Badge tone={tone}>{label}</Badge>
      {request?.remote && (
        <>
          {" "}
          <Badge>Remote</Badge>
        </>
      )}
      {result?.simulated && (
        <>
          {" "}
          <Badge>Simulated</Badge>
        </>
      )}
      {result?.durationMs ? ` ${duration(result.durationMs)}` : ""}
    </Step>
  );
}

export function UnknownWrite({ result, call }: { result: EventData["tool_result"]; call: Call }) {
  return (
    <div class="unknown-write">
      <Notice tone="bad">
        <strong>
          Nobody knows whether <code>{result.tool}</code> went through.
        </strong>
        {call.request?.remote ? (
          <p>The remote agent began it, and gave no result. Check in that agent’s own records.</p>
        ) : (
          <p>
            It was sent and not answered, and it will not be sent again. Check in the system that received it, under the
            idempotency key <code>{result.callId}</code>.
          </p>
        )}
        {call.request && <Values value={call.request.args} />}
      </Notice>
    </div>
  );
}
