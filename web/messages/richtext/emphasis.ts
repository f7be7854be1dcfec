import { charAt, charBefore, isCasedOrDigit, isDigit, isLetterOrDigit, isMark, isSpace, skip, skipBack } from "./chars";

/** One mark, repeated. */
export interface Run {
  mark: string;
  start: number;
  end: number;
  size: number;
}

/** A run that waits for its pair. The scanner's output at `index` is its unused marks, then its tags. */
export interface Opener extends Run {
  index: number;
  unused: number;
  tags: string;
}

export const specialName =
  /__(?:all|call|class|dict|dirname|doc|enter|eq|exit|file|filename|future|init|len|main|name|new|proto|pycache|repr|str|tests|version)__/y;

export function runAt(text: string, start: number): Run {
  const mark = charAt(text, start);
  const end = skip(text, start, (c) => c === mark);
  return { mark, start, end, size: end - start };
}

/** Whether the run is of a kind that sums, ranges and names often have. */
const isWeak = ({ mark, size }: Run) => size === 1 || mark === "_";
const isTooLong = ({ mark, size }: Run) => size > (mark === "~" ? 2 : 3);
const isQuoted = (before: string, after: string) => before === after && `"'`.includes(before);

/** Whether a run stands at the start of a word. */
export function canOpen(text: string, run: Run): boolean {
  const before = charBefore(text, run.start);
  const after = charAt(text, run.end);
  if (isTooLong(run) || isSpace(after) || ")]}”".includes(after) || isQuoted(before, after)) return false;
  if (isWeak(run) || run.size === 3) {
    const isExtension = after === "." && charAt(text, run.end + 1) !== ".";
    if (isExtension || ",;:=/".includes(after) || "./\\".includes(before)) return false;
  }

  const operand = operandEnd(text, run.start);
  if (isWeak(run)) {
    const isAbout = run.mark === "~" && isDigit(after);
    return !isLetterOrDigit(operand) && !isAbout;
  }

  return !isCasedOrDigit(operand) || (isLetterOrDigit(after) && !isCasedOrDigit(after));
}

/** The character before i, looking past closing brackets and a number's unit sign. */
function operandEnd(text: string, i: number): string {
  const end = skipBack(text, i, (c) => ")]}）".includes(c));
  const beforeUnit = charBefore(
    text,
    skipBack(text, end, (c) => /[%°'"′″!\p{Sc}\p{No}]/u.test(c)),
  );

  return isDigit(beforeUnit)
    ? beforeUnit
    : charBefore(
        text,
        skipBack(text, end, (c) => "²³".includes(c)),
      );
}

/** Whether a run stands at the end of a word. */
export function canClose(text: string, run: Run): boolean {
  const before = charBefore(text, run.start);
  const after = charAt(text, run.end);
  if (isTooLong(run) || isSpace(before) || "([{".includes(before) || isQuoted(before, after) || after === "@") {
    return false;
  }
  if (isWeak(run) && wordGoesOn(text, run.end)) return false;
  // Two numbers stay apart, even with other marks between them.
  let next = run.end;
  while (next < run.end + 3 && isMark(charAt(text, next))) next++;
  if (isDigit(charAt(text, next))) return !isCasedOrDigit(before) && !")].,".includes(before);
  return after !== "#" || !isDigit(before);
}

/** Whether the text at i continues a sum, a code or a file's name. */
function wordGoesOn(text: string, i: number): boolean {
  const c = charAt(text, i);
  const next = charAt(text, i + c.length);
  if ("(#<{".includes(c) || text.startsWith("&lt;", i)) return true;
  if (c === "-") return isDigit(next);
  if (/[./\\+\p{Sc}]/u.test(c)) return isCasedOrDigit(next);
  return isLetterOrDigit(c);
}

/** The newest opener that a closer's unused marks fit. Only a run of three can pair with one of another length. */
export function findOpener(openers: Opener[], closer: Run, unused: number): Opener | undefined {
  return openers.findLast(
    (opener) => opener.mark === closer.mark && (opener.unused === unused || opener.size === 3 || closer.size === 3),
  );
}
