import type { Token, Tokens } from "marked";
import { inlineHtml } from "./inlines";
import { known, type Reader } from "./reader";

const signedAmount = /^ *[-+*][ \t]+-?\p{Sc}?\.?\d/u;
// A year or a code, not an item's number.
const longNumber = /^(?:0\d|\d{3})/;

export const markerOf = ({ raw }: Tokens.List | Tokens.ListItem) => /\d+[.)]|[-+*]/.exec(raw)?.[0] ?? "";

/** The text of a quote or an item that has at most one paragraph, and nothing else. */
export function soleText(tokens: Token[]): string | undefined {
  const [first, ...more] = known(tokens).filter(({ type }) => type !== "space");
  if (!first) return "";
  return more.length === 0 && (first.type === "paragraph" || first.type === "text") ? first.text : undefined;
}

/** Whether a list's markers are signs, footnote marks or numbers in a sentence. */
export function isTextList(reader: Reader, list: Tokens.List, isSublist: boolean): boolean {
  const texts = list.items.map(({ tokens }) => soleText(tokens));
  if (texts.includes(undefined)) return false;
  if (texts.every((text) => text === "") || list.items.some((item) => longNumber.test(markerOf(item)))) return true;
  const alone = list.items.length === 1 && !isSublist;
  const signed = signedAmount.test(list.raw);
  if (list.ordered) return alone && list.start !== 1;
  if (markerOf(list) === "+") return signed;
  return alone && (signed || (markerOf(list) === "*" && reader.sawFootnote));
}

export function listAsText(reader: Reader, list: Tokens.List): string {
  const lines = list.items.map((item) =>
    `${markerOf(item)} ${inlineHtml(reader, soleText(item.tokens) ?? "")}`.trimEnd(),
  );

  return lines.join(list.loose ? "<br><br>" : "<br>");
}
