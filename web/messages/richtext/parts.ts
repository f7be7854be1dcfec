import { charAt, charBefore, isCasedOrDigit, isDigit, placeholder } from "./chars";

/** Code, a link or an image that marked has found, or the text between them as it was written. */
export type Part = { kind: "text"; shown: string } | { kind: "code" | "link" | "element"; shown: string; html: string };

/** Joins parts into one text, with the HTML that each placeholder in it stands for. */
export function flatten(parts: Part[]): { text: string; replacements: string[] } {
  let text = "";
  const replacements: string[] = [];
  let before = " ";
  for (const [i, part] of parts.entries()) {
    const after = charAt(parts[i + 1]?.shown ?? "", 0);
    if (part.kind === "text" || (part.kind === "code" && areApostrophes(before, part.shown, after))) {
      text += part.shown;
      for (const [own] of part.shown.matchAll(/\uFFFC/g)) replacements.push(own);
    } else {
      // Without its brackets, the label of "2024[1]" would join the year.
      const needsBrackets = part.kind === "link" && part.shown !== "" && (isCasedOrDigit(before) || isDigit(after));
      text += placeholder;
      replacements.push(needsBrackets ? `[${part.html}]` : part.html);
    }
    if (part.shown !== "") before = charBefore(part.shown, part.shown.length);
  }

  return { text, replacements };
}

/** Whether a code span's backticks belong to words, as in "it`s Bob`s" or "`90s and `80s". */
function areApostrophes(before: string, span: string, after: string): boolean {
  return isCasedOrDigit(before) || isDigit(after) || (/\s`+$/.test(span) && isCasedOrDigit(after));
}
