/** The inputs of the agent editor. Each shows its own error, and takes the focus when it gets one. */
import { CircleAlert, TriangleAlert } from "lucide-preact";
import { useEffect, useId, useRef } from "preact/hooks";
import { sentence } from "../format";
import type { Field, LocatedError } from "./definition";
import { environmentReferences, mask, notExpanded } from "./secrets";

interface Props {
  text: string;
  locked: boolean;
  error: LocatedError | undefined;
  /** What the server says of the stored value. */
  warnings: string[];
  onInput: (text: string) => void;
}

function ErrorText({ id, children }: { id: string; children: string }) {
  return (
    <p class="field-error" id={id} role="alert">
      <CircleAlert />
      {sentence(children)}
    </p>
  );
}

/** The server's warnings, and those about what is being typed. */
function Warnings({ text, locked, warnings }: Pick<Props, "text" | "locked" | "warnings">) {
  const typed = locked ? [] : environmentReferences(text).map(notExpanded);
  return (
    <div class="field-warnings" aria-live="polite">
      {[...warnings, ...typed].map((warning) => (
        <p key={warning}>
          <TriangleAlert />
          {sentence(warning)}
        </p>
      ))}
    </div>
  );
}

/** Selects a whole mask, so that what is typed or pasted takes its place. */
function selectMask(event: Event) {
  const input = event.currentTarget as HTMLInputElement;
  if (input.value === mask) input.select();
}

export function FieldControl({ field, text, locked, error, warnings, onInput }: Props & { field: Field }) {
  const id = useId();
  useEffect(() => {
    const control = error && document.getElementById(id);
    control?.focus({ preventScroll: true });
    control?.scrollIntoView({ block: "center" });
  }, [error]);
  const common = { id, "aria-invalid": Boolean(error), "aria-describedby": `${id}-error ${id}-hint` };
  const typed = {
    ...common,
    value: text,
    readOnly: locked,
    placeholder: locked ? "" : field.placeholder,
    spellcheck: field.kind === "long",
    onInput: (event: Event) => onInput((event.currentTarget as HTMLInputElement).value),
  };
  const control = () => {
    switch (field.kind) {
      case "switch":
        return (
          <input
            {...common}
            type="checkbox"
            role="switch"
            checked={text === "true"}
            disabled={locked}
            onChange={(event) => onInput(String(event.currentTarget.checked))}
          />
        );
      case "select": {
        const options = Object.entries(field.options ?? {});
        if (text && !options.some(([value]) => value === text)) options.push([text, text]);
        return (
          <select
            {...common}
            value={text || options[0]?.[0]}
            disabled={locked}
            onChange={(event) => onInput(event.currentTarget.value)}
          >
            {options.map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
        );
      }
      case "long":
      case "lines":
        return <textarea {...typed} class={field.path === "instructions" ? "tall" : undefined} rows={2} dir="auto" />;
      case "headers":
        return <textarea {...typed} rows={2} autocomplete="off" autocapitalize="off" />;
      case "secret":
        return <input {...typed} type="text" autocomplete="off" onFocus={selectMask} onClick={selectMask} />;
      default:
        return (
          <input {...typed} type="text" autocomplete="off" inputMode={field.kind === "number" ? "numeric" : "text"} />
        );
    }
  };

  return (
    <div class={`field field-${field.kind}`}>
      <label for={id}>{field.label}</label>
      {control()}
      {error && <ErrorText id={`${id}-error`}>{error.message}</ErrorText>}
      <Warnings text={text} locked={locked} warnings={warnings} />
      {field.hint && (
        <p class="hint" id={`${id}-hint`}>
          {field.hint}
        </p>
      )}
    </div>
  );
}

const example = `tools:
  - name: refund
    type: action
    description: Refund an order.
    url: https://api.shop.example/refunds
    parameters:
      type: object
      properties:
        cents: {type: integer}
      required: [cents]`;

export function YamlEditor({ text, locked, error, warnings, onInput }: Props) {
  const id = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const mark = useRef<HTMLDivElement>(null);
  const lines = text.split("\n");
  const rows = Math.max(lines.length + 2, 14);
  const line = error?.line ?? 0;
  useEffect(() => {
    if (!line) return;
    const end = lines.slice(0, line).join("\n").length;
    box.current?.setSelectionRange(end, end);
    box.current?.focus({ preventScroll: true });
    mark.current?.scrollIntoView({ block: "center" });
  }, [error]);
  return (
    <>
      <div class="code">
        <pre class="code-numbers" aria-hidden="true">
          {lines.map((_, i) => i + 1).join("\n")}
        </pre>
        <textarea
          ref={box}
          aria-label="Tools and flow, as YAML"
          aria-invalid={line > 0}
          aria-describedby={id}
          rows={rows}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          placeholder={locked ? "" : example}
          readOnly={locked}
          value={text}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
        {error && (
          <div ref={mark} class="code-mark" style={{ "--line": line }}>
            <ErrorText id={id}>{`Line ${line}: ${error.message}`}</ErrorText>
          </div>
        )}
      </div>
      <Warnings text={text} locked={locked} warnings={warnings} />
    </>
  );
}
