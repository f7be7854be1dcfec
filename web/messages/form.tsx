import { useId, useRef, useState } from "preact/hooks";
import type { Answer, Field, FieldValue, Form, Input } from "../client";
import { FieldView } from "./field";
import type { Host, MessageActions, MessageStrings } from "./host";
import { checkIcon, Icon } from "./icon";
import { answerOf, problemOf } from "./validate";

type Questions = Omit<Form, "onSubmit"> & Pick<Input, "submitOnEnter">;

export function questionsOf({ field, submitOnEnter, isSubmitted, submittedValue }: Input): Questions {
  const submittedData = submittedValue === undefined ? [] : [{ field_id: field.id, value: submittedValue }];
  return { fields: [field], submitOnEnter, isSubmitted, submittedData };
}

export function FormView({ mid, form, host }: { mid: string; form: Questions; host: Host }) {
  return (
    <div class="tw-form">
      {form.title && (
        <p class="tw-title" dir="auto">
          {form.title}
        </p>
      )}
      {form.description && !form.isSubmitted && (
        <p class="tw-hint" dir="auto">
          {form.description}
        </p>
      )}
      {form.isSubmitted ? (
        <Answers fields={form.fields} answers={form.submittedData ?? []} strings={host.strings} />
      ) : (
        <OpenForm mid={mid} form={form} host={host} />
      )}
    </div>
  );
}

function OpenForm({ mid, form, host: { actions, strings } }: { mid: string; form: Questions; host: Host }) {
  const id = useId();
  const element = useRef<HTMLFormElement>(null);
  const uploaded = useRef(new WeakMap<File, string>());
  const [problems, setProblems] = useState<(string | undefined)[]>([]);
  const [failure, setFailure] = useState("");
  const [phase, setPhase] = useState<"open" | "uploading" | "sending">("open");

  const isBusy = phase !== "open";
  const nameOf = (index: number) => `tw-${id}-${index}`;
  const controlsOf = (index: number) => [
    ...(element.current?.querySelectorAll<HTMLInputElement>(`[name="${nameOf(index)}"]`) ?? []),
  ];
  const check = () => form.fields.map((field, index) => problemOf(field, controlsOf(index), strings));

  /** Updates the problems that are shown. New ones wait for the next submit. */
  function recheck() {
    if (!problems.some(Boolean)) return;
    setProblems(check().map((problem, index) => problems[index] && problem));
  }

  async function collect(actions: MessageActions) {
    const values: [string, FieldValue][] = [];
    for (const [index, field] of form.fields.entries()) {
      let answer = answerOf(field, controlsOf(index));
      if (answer instanceof File) {
        setPhase("uploading");
        const url = uploaded.current.get(answer) ?? (await actions.upload(answer));
        uploaded.current.set(answer, url);
        answer = url;
      }
      if (answer !== undefined) values.push([field.id, answer]);
    }

    return Object.fromEntries(values);
  }

  async function submit() {
    if (!actions || isBusy) return;
    const found = check();
    setProblems(found);
    setFailure("");
    const firstProblem = found.findIndex(Boolean);
    if (firstProblem >= 0) return controlsOf(firstProblem)[0]?.focus();

    try {
      const values = await collect(actions);
      setPhase("sending");
      await actions.submit(mid, values);
    } catch (error) {
      setFailure(error instanceof Error ? error.message : String(error));
    } finally {
      setPhase("open");
    }
  }

  return (
    <form
      ref={element}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
      onInput={recheck}
      onKeyDown={(event) => {
        const wouldSubmit = event.key === "Enter" && event.target instanceof HTMLInputElement;
        if (wouldSubmit && form.submitOnEnter === false) event.preventDefault();
      }}
    >
      <fieldset class="tw-fields" disabled={!actions} aria-label={form.title}>
        {form.fields.map((field, index) => (
          <FieldView key={field.id} field={field} name={nameOf(index)} problem={problems[index]} strings={strings} />
        ))}
        {failure && (
          <p class="tw-problem" role="alert" dir="auto">
            {failure}
          </p>
        )}
        <button
          class="tw-submit"
          data-style={form.submitButton?.style}
          aria-busy={isBusy}
          aria-disabled={isBusy || undefined}
        >
          {phase === "uploading" ? strings.uploading : form.submitButton?.label || strings.submit}
        </button>
      </fieldset>
    </form>
  );
}

function Answers({ fields, answers, strings }: { fields: Field[]; answers: Answer[]; strings: MessageStrings }) {
  return (
    <>
      <dl class="tw-answers">
        {fields.map((field) => {
          const answer = answers.find(({ field_id }) => field_id === field.id)?.value as FieldValue | undefined;
          if (answer === undefined || answer === "") return null;
          return (
            <div>
              <dt>
                <bdi>{field.label}</bdi>
              </dt>
              <dd>
                <bdi>{describe(field, answer, strings)}</bdi>
              </dd>
            </div>
          );
        })}
      </dl>
      <p class="tw-sent">
        <Icon path={checkIcon} />
        {strings.submitted}
      </p>
    </>
  );
}

/** A date, with or without a time, as the browser's own fields write it. It has no zone, so none is applied. */
function formatDate(value: string): string | undefined {
  const hasTime = value.includes("T");
  const date = new Date(hasTime ? `${value}Z` : value);
  if (isNaN(date.getTime())) return undefined;
  return date.toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: hasTime ? "short" : undefined,
    timeZone: "UTC",
  });
}

function describe(field: Field, answer: FieldValue, strings: MessageStrings) {
  if (field.type === "password") return "••••••••";
  if (typeof answer === "boolean") return answer ? strings.yes : strings.no;

  const date = (field.type === "date" || field.type === "datetime-local") && formatDate(String(answer));
  if (date) return date;

  const upload = field.type === "file" && /^https?:\/\/.+\/uploads\/\w+\/([^/?#]+)$/.exec(String(answer));
  if (upload) {
    return (
      <a href={upload[0]} target="_blank" rel="noopener noreferrer">
        {new URLSearchParams(`name=${upload[1]}`).get("name")}
      </a>
    );
  }

  const labelOf = (value: string | number) => field.options?.find((option) => option.value === value)?.label ?? value;
  return [answer].flat().map(labelOf).join(", ");
}
