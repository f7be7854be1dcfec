import { charAt, charBefore, isCasedOrDigit, isMark, isSpace, matchAt, placeholder, skipBack } from "./chars";
import { canClose, findOpener, runAt, type Opener } from "./emphasis";
import { element, escapeHtml } from "./html";

const urlStart = /(?:https?:\/\/|www\.)[\p{L}\d]/iuy;
const email = /[A-Za-z\d](?:[\w.+-]|\\_){0,63}@[A-Za-z\d-]{1,63}(?:\.[A-Za-z\d-]{1,63}){1,8}/y;

/** The URL or e-mail address that starts at i, or "". */
export function addressAt(text: string, i: number, openers: Opener[]): string {
  if (matchAt(urlStart, text, i)) return text.slice(i, urlEnd(text, i, openers));
  // The end of a masked address is not one.
  const before = charBefore(
    text,
    skipBack(text, i, (c) => "*_~.+-".includes(c)),
  );

  return isCasedOrDigit(before) ? "" : matchAt(email, text, i);
}

export function addressHtml(written: string): string {
  const address = written.replace(/\\([*_~])/g, "$1");
  return element("a", escapeHtml(address), { href: missingScheme(address) + address });
}

function missingScheme(address: string): string {
  if (/^https?:/i.test(address)) return "";
  return matchAt(urlStart, address, 0) ? "http://" : "mailto:";
}

/** Leaves out the punctuation after a URL, and the marks that close formatting around it. */
function urlEnd(text: string, start: number, openers: Opener[]): number {
  let end = start;
  let depth = 0;
  for (let i = start; !endsUrl(text, i);) {
    const c = charAt(text, i);
    let size = c === "\\" ? 2 : c.length;
    if (isMark(c)) {
      const run = runAt(text, i);
      if (canClose(text, run) && findOpener(openers, run, run.size)) break;
      size = run.size;
    }
    if ("([".includes(c)) depth++;
    if (")]".includes(c)) depth--;
    if (depth < 0) break;
    i += size;
    if (!".,:;!?'*".includes(c)) end = i;
  }

  return end;
}

function endsUrl(text: string, i: number): boolean {
  const c = charAt(text, i);
  if (c === "\\") return !isMark(charAt(text, i + 1));
  return isSpace(c) || c === placeholder || '<>`"“”，。、；：！？（）'.includes(c) || text.startsWith("&lt;", i);
}
