// Reads the numbers that people type, without changing them. internal/base/decimal follows the same rule.

const syntax = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** Marks a code or a phone number, whose first characters a float would lose. */
const codePrefix = /^(\+|-?0\d)/;

/** Whether text is a decimal number within the range of a float. */
export function isDecimal(text: string): boolean {
  return syntax.test(text) && Number.isFinite(Number(text));
}

/** Returns text as a number if that loses nothing. Otherwise it returns the text itself. */
export function decimalValue(text: string): number | string {
  if (!isDecimal(text) || codePrefix.test(text)) return text;

  const number = Number(text);
  const isRounded = significantDigits(text) !== significantDigits(String(number));
  return isRounded || Math.abs(number) > Number.MAX_SAFE_INTEGER ? text : number;
}

/** Where the browser's language writes 12,5, so does the keypad of a phone. Elsewhere a comma is ambiguous, and stays. */
export function withDecimalPoint(text: string): string {
  const usesComma = (0.5).toLocaleString().includes(",");
  return usesComma ? text.replace(",", ".") : text;
}

/** A Japanese or Chinese keyboard types full-width digits and signs. */
export function withAsciiDigits(text: string): string {
  return text.replace(/[０-９＋－．]/g, (character) => character.normalize("NFKC"));
}

/** Whether text such as 1.200 may mean 1200, because the browser's language groups thousands with a point. */
export function mayGroupThousands(text: string): boolean {
  const groupsWithPoint = (1_000_000).toLocaleString().includes(".");
  return groupsWithPoint && /^-?[1-9]\d{0,2}\.\d{3}$/.test(text);
}

function significantDigits(text: string): string {
  return text.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");
}
