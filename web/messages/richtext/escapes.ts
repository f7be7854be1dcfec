import { skip, skipBack } from "./chars";

export const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";

export const entity = /&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,31});/y;

/** A path has a lone backslash before a name, after a drive or dots, or before a file pattern, or is a server's name. */
export const path =
  /(?:^|[^\\])\\[\p{L}\d]|(?:\b[A-Za-z]:|^\.\.?|¯)\\(?:$|[^\\])|[\p{L}\d]\\\*\.[\w*]|^[^\w\\]*\\\\[\p{L}\d][^\\]*$/u;

// The sanitizer writes the tag's first character as "&lt;". A backslash before it escapes it.
const lineBreak = /\n|(?<!\\)(?:<|&lt;)\/?br ?\/?> *\n?/i;

/** Turns each <br> tag into a line break, and drops the blanks around line breaks. */
export function resolveBreaks(text: string): string {
  const isBlank = (c: string) => c === " " || c === "\t";
  const lines = text.split(lineBreak);
  const trimmed = lines.map((line, i) => {
    const start = i === 0 ? 0 : skip(line, 0, isBlank);
    const end = i === lines.length - 1 ? line.length : skipBack(line, line.length, isBlank);
    return line.slice(start, end);
  });

  return trimmed.join("\n");
}
