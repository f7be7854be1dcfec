import { h } from "preact";
import type { Field } from "../client";
import { fill, type MessageStrings } from "./host";
import { maxFileMegabytes } from "./validate";

const fileTypes = "image/png,image/jpeg,image/gif,image/webp,application/pdf,text/plain,text/csv";
const autocomplete: Partial<Record<Field["type"], string>> = { email: "email", tel: "tel", password: "off" };

interface Props {
  field: Field;
  /** The controls' name, unique in the document. A field's own id could shadow a property of the form. */
  name: string;
  problem?: string;
  strings: MessageStrings;
}

/** One field. The browser holds what is typed, so drawing it again changes nothing. */
export function FieldView({ field, name, problem, strings }: Props) {
  const hint = field.type === "file" && fill(strings.fileHint, maxFileMegabytes);
  const shared = { name, "aria-invalid": !!problem, "aria-describedby": problem || hint ? `${name}-note` : undefined };
  const note = (problem || hint) && (
    <p id={`${name}-note`} class={problem ? "tw-problem" : "tw-hint"} dir="auto">
      {problem || hint}
    </p>
  );
  const label = (
    <>
      <bdi>{field.label}</bdi>
      {field.required && (
        <span class="tw-required" aria-hidden="true">
          {" "}
          *
        </span>
      )}
    </>
  );
  const initial = String(field.defaultValue ?? "");

  if (field.type === "radio" || (field.type === "checkbox" && field.options?.length)) {
    return (
      <fieldset class="tw-field">
        <legend>{label}</legend>
        {field.options?.map((option) => (
          <label class="tw-option">
            {h("input", {
              ...shared,
              type: field.type,
              value: option.value,
              defaultChecked: option.value === initial,
              required: field.type === "radio" && field.required,
            })}
            <bdi>{option.label}</bdi>
          </label>
        ))}
        {note}
      </fieldset>
    );
  }
  if (field.type === "checkbox") {
    return (
      <div class="tw-field">
        <label class="tw-option">
          <input {...shared} type="checkbox" required={field.required} defaultChecked={initial === "true"} />
          <span>{label}</span>
        </label>
        {note}
      </div>
    );
  }

  const control = { ...shared, id: name, required: field.required, class: "tw-control" };
  const typed = { ...control, placeholder: field.placeholder, defaultValue: initial };

  function drawControl() {
    switch (field.type) {
      case "select":
        return (
          <select {...control}>
            <option value="">{field.placeholder || strings.choose}</option>
            {field.options?.map((option) =>
              h("option", { value: option.value, defaultSelected: option.value === initial }, option.label),
            )}
          </select>
        );
      case "textarea":
        return <textarea {...typed} rows={3} />;
      case "file":
        return <input {...control} type="file" accept={fileTypes} />;
      case "number": {
        // The browser's own number field drops characters: it reads "+44" as 44, and "12,5" as 125.
        // A phone's decimal keypad may have no minus sign.
        const mayBeNegative = (field.validation?.min ?? -1) < 0;
        return <input {...typed} type="text" inputmode={mayBeNegative ? undefined : "decimal"} />;
      }
      default:
        return h("input", { ...typed, type: field.type, autocomplete: autocomplete[field.type] });
    }
  }

  return (
    <div class="tw-field">
      <label for={name}>{label}</label>
      {drawControl()}
      {note}
    </div>
  );
}
