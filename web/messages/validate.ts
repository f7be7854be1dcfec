import type { Field, FieldValue } from "../client";
import { decimalValue, isDecimal, mayGroupThousands, withAsciiDigits, withDecimalPoint } from "./decimal";
import { fill, type MessageStrings } from "./host";

/** The server's limit on an upload. */
export const maxFileMegabytes = 5;

/** Returns a field's answer from the controls that draw it, or undefined if it was left empty. */
export function answerOf(field: Field, controls: HTMLInputElement[]): FieldValue | File | undefined {
  const ticked = controls.filter((control) => control.checked).map((control) => control.value);
  const text = controls[0]?.value ?? "";
  switch (field.type) {
    case "checkbox":
      if (!field.options?.length) return ticked.length > 0;
      return ticked.length > 0 ? ticked : undefined;
    case "radio":
      return ticked[0];
    case "file":
      return controls[0]?.files?.[0];
    case "number":
      return text.trim() ? decimalValue(withDecimalPoint(withAsciiDigits(text.trim()))) : undefined;
    case "password":
    case "select":
      return text || undefined;
    default:
      return text.trim() || undefined;
  }
}

/** Says what is wrong with a field's answer, if anything. The server checks it again. */
export function problemOf(field: Field, controls: HTMLInputElement[], strings: MessageStrings): string | undefined {
  const answer = answerOf(field, controls);
  const { minLength, maxLength, min, max, pattern, errorMessage } = field.validation ?? {};
  const say = (words: string, n = 0) => errorMessage || fill(words, n);

  if (controls[0]?.validity.badInput) return say(strings.invalid);
  if (answer === undefined || answer === false) return field.required ? strings.required : undefined;
  if (answer instanceof File) {
    const isTooLarge = answer.size > maxFileMegabytes * 1024 * 1024;
    return isTooLarge ? fill(strings.fileTooLarge, maxFileMegabytes) : undefined;
  }
  if (field.type === "number") {
    const typed = controls[0]?.value.trim() ?? "";
    if (!isDecimal(String(answer)) || mayGroupThousands(typed)) return say(strings.invalidNumber);
    if (min !== undefined && Number(answer) < min) return say(strings.tooSmall, min);
    if (max !== undefined && Number(answer) > max) return say(strings.tooLarge, max);
  }
  if (typeof answer !== "string") return undefined;
  if (controls[0]?.validity.typeMismatch) {
    return say(field.type === "email" ? strings.invalidEmail : strings.invalidUrl);
  }

  const length = [...answer].length;
  if (minLength !== undefined && length < minLength) return say(strings.tooShort, minLength);
  if (maxLength !== undefined && length > maxLength) return say(strings.tooLong, maxLength);
  return pattern && !matches(pattern, answer) ? say(strings.invalid) : undefined;
}

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${pattern})$`, "u").test(text);
  } catch {
    return true; // Not JavaScript's syntax, so only the server can judge.
  }
}
