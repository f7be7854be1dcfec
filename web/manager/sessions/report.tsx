import { BookOpen, Scissors } from "lucide-preact";
import type { EventData, Report } from "../../client";
import { count, duration, words } from "../format";
import { Notice } from "../ui/parts";
import rules from "./rules.json";
import { Step } from "./step";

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
  const removals = dropped.map(({ rule, path }) => (
    <li>
      {reasons[rule] ?? words(rule)}{" "}
      <span class="hint">
        <code>{rule}</code> at <code>{path}</code>
      </span>
    </li>
  ));
  // A source that a remote agent named is in no document of ours.
  const named = sources
    .filter(({ documentId }) => !documentId)
    .map(({ title, url }) => (
      <li>
        {title} <span class="hint">{url}</span>
      </li>
    ));
  const passages = sources
    .filter(({ documentId }) => documentId)
    .map(({ title, document, score }) => (
      <li>
        {title || document}{" "}
        <span class="hint">
          {document} · score {score.toFixed(2)}
        </span>
      </li>
    ));

  return (
    <>
      {figures.length > 0 && (
        <p class="report">
          {figures.map((figure, i) => (
            <>
              <span>
                {figure}
                {i < figures.length - 1 && " ·"}
              </span>{" "}
            </>
          ))}
        </p>
      )}
      {dropped.length > 0 && (
        <Step icon={Scissors} tone="warn" details={<ul>{removals}</ul>}>
          {count(dropped.length, "part")} removed or changed
        </Step>
      )}
      {passages.length > 0 && (
        <Step icon={BookOpen} details={<ul>{passages}</ul>}>
          Given {count(passages.length, "passage")} of knowledge
        </Step>
      )}
      {named.length > 0 && (
        <Step icon={BookOpen} details={<ul>{named}</ul>}>
          The remote agent named {count(named.length, "source")}
        </Step>
      )}
      {notes.map((note) => (
        <Notice tone="warn">{note}</Notice>
      ))}
    </>
  );
}
