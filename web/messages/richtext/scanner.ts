import { addressAt, addressHtml } from "./addresses";
import {
  charAt,
  charBefore,
  isCasedOrDigit,
  isLetterOrDigit,
  isMark,
  isSpace,
  matchAt,
  placeholder,
  skip,
  skipBack,
} from "./chars";
import { canClose, canOpen, findOpener, runAt, specialName, type Opener, type Run } from "./emphasis";
import { entity, path, punctuation, resolveBreaks } from "./escapes";
import { escapeHtml } from "./html";
import { flatten, type Part } from "./parts";
import type { Reader } from "./reader";

/** Bounds the search for a pair, and how deep formatting nests. */
const maxOpeners = 16;

function tagOf(mark: string, count: number): string {
  if (mark === "~") return "del";
  return count === 2 ? "strong" : "em";
}

/** Reads the text around code and links, once, from left to right. */
export class Scanner {
  readonly #reader: Reader;
  /** In a link's label, an address is only text. */
  readonly #inLabel: boolean;
  readonly #text: string;
  /** What the placeholders ahead stand for, the next one last. */
  readonly #replacements: string[];
  #pos = 0;
  readonly #out: string[] = [];
  readonly #openers: Opener[] = [];
  /** Just after the last character that is worth formatting. */
  #contentEnd = 0;
  /** The last word that was checked for being a path. */
  #word = { end: 0, isPath: false };

  constructor(reader: Reader, parts: Part[], inLabel: boolean) {
    this.#reader = reader;
    this.#inLabel = inLabel;
    const { text, replacements } = flatten(parts);
    this.#text = resolveBreaks(text);
    this.#replacements = replacements.reverse();
  }

  scan(): string {
    while (this.#pos < this.#text.length) this.#step();
    return this.#out.join("");
  }

  #step() {
    const c = charAt(this.#text, this.#pos);
    if (c === placeholder) this.#add(this.#replacements.pop() ?? "", 1);
    else if (c === "\\") this.#readBackslash();
    else if (c === "&") this.#readEntity();
    else if (isMark(c)) this.#readMarks();
    else if (isLetterOrDigit(c)) this.#readWord();
    else if (isSpace(c) || "/-.:".includes(c)) {
      this.#out.push(c === "\n" ? "<br>" : c);
      this.#pos++;
    } else this.#keep(c.length);
  }

  /** Shows html in place of the next size characters. */
  #add(html: string, size: number) {
    this.#out.push(html);
    this.#pos += size;
    this.#contentEnd = this.#pos;
  }

  #keep(size: number) {
    this.#add(escapeHtml(this.#text.slice(this.#pos, this.#pos + size)), size);
  }

  /** Reads an address, or else a run of letters and digits. */
  #readWord() {
    const address = this.#inLabel ? "" : addressAt(this.#text, this.#pos, this.#openers);
    if (address) return this.#add(addressHtml(address), address.length);
    // A run ends where the script changes, since an address may follow Chinese with no space.
    const cased = isCasedOrDigit(charAt(this.#text, this.#pos));
    const end = skip(
      this.#text,
      this.#pos,
      (c) => c !== placeholder && isLetterOrDigit(c) && isCasedOrDigit(c) === cased,
    );
    this.#keep(end - this.#pos);
  }

  #readEntity() {
    const name = matchAt(entity, this.#text, this.#pos);
    if (name) this.#add(name, name.length);
    else this.#keep(1);
  }

  #readBackslash() {
    const next = charAt(this.#text, this.#pos + 1);
    // The sanitizer writes "]\(" and "]\:" to keep text from being a link.
    const breaksLink = charBefore(this.#text, this.#pos) === "]" && "(:".includes(next);
    if (!breaksLink && this.#isInPath()) this.#keep(1);
    else if (next === "\n") this.#pos++;
    else if (punctuation.includes(next)) this.#add(escapeHtml(next), 2);
    else this.#keep(1);
  }

  /** Whether the current word is a Windows path or the like, in which a backslash escapes nothing. */
  #isInPath(): boolean {
    if (this.#pos >= this.#word.end) {
      const inWord = (c: string) => !isSpace(c);
      const end = skip(this.#text, this.#pos, inWord);
      this.#word = { end, isPath: path.test(this.#text.slice(skipBack(this.#text, this.#pos, inWord), end)) };
    }

    return this.#word.isPath;
  }

  #readMarks() {
    const name = matchAt(specialName, this.#text, this.#pos);
    if (name) return this.#keep(name.length);
    const run = runAt(this.#text, this.#pos);
    this.#pos = run.end;
    let unused = run.size;
    if (canClose(this.#text, run)) {
      unused = this.#close(run);
      this.#reader.sawFootnote ||= run.mark === "*" && unused === 1;
    }
    if (unused === run.size && canOpen(this.#text, run)) {
      if (this.#openers.length === maxOpeners) this.#openers.shift();
      this.#openers.push({ ...run, unused, index: this.#out.length, tags: "" });
    }

    this.#out.push(run.mark.repeat(unused));
  }

  /** Formats the text back to each opener that a run pairs with, and returns how many of its marks are left. */
  #close(closer: Run): number {
    let unused = closer.size;
    while (unused > 0) {
      const opener = findOpener(this.#openers, closer, unused);
      if (!opener || this.#contentEnd <= opener.end) break;
      const used = Math.min(opener.unused, unused, 2);
      const tag = tagOf(closer.mark, used);
      opener.unused -= used;
      opener.tags = `<${tag}>${opener.tags}`;
      this.#out[opener.index] = opener.mark.repeat(opener.unused) + opener.tags;
      this.#out.push(`</${tag}>`);
      this.#openers.length = this.#openers.indexOf(opener) + (opener.unused > 0 ? 1 : 0);
      unused -= used;
    }

    return unused;
  }
}
