/** Stands for code or a link in the text that the scanner reads. */
export const placeholder = "\uFFFC";

/** The character that starts at i, or a space past the end. */
export const charAt = (text: string, i: number) => String.fromCodePoint(text.codePointAt(i) ?? 32);

/** The character that ends at i, or a space at the start. */
export function charBefore(text: string, i: number): string {
  if (i <= 0) return " ";
  const isPair = (text.codePointAt(i - 2) ?? 0) > 0xffff;
  return charAt(text, isPair ? i - 2 : i - 1);
}

/** Moves i back over the characters that pass the test. */
export function skipBack(text: string, i: number, test: (c: string) => boolean): number {
  while (i > 0 && test(charBefore(text, i))) i -= charBefore(text, i).length;
  return i;
}

/** Moves i on over the characters that pass the test. */
export function skip(text: string, i: number, test: (c: string) => boolean): number {
  while (i < text.length && test(charAt(text, i))) i += charAt(text, i).length;
  return i;
}

/** What a sticky pattern matches at i, or "". */
export function matchAt(pattern: RegExp, text: string, i: number): string {
  pattern.lastIndex = i;
  return pattern.exec(text)?.[0] ?? "";
}

export const isMark = (c: string) => "*_~".includes(c);
export const isSpace = (c: string) => /\p{White_Space}/u.test(c);
export const isDigit = (c: string) => /\p{Nd}/u.test(c);
export const isLetterOrDigit = (c: string) => /[\p{L}\p{Nd}\uFFFC]/u.test(c);
/**
 * Leaves out the scripts without capitals, such as Chinese, Thai and Arabic, in which a formatted word need not have
 * spaces around it.
 */
export const isCasedOrDigit = (c: string) => /[\p{Lu}\p{Ll}\p{Nd}]/u.test(c);
