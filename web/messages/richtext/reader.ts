import { Lexer, Tokenizer, type MarkedToken, type Token } from "marked";

/** What the blocks of one text share. */
export interface Reader {
  /** Holds the link definitions. */
  lexer: Lexer;
  /** How often each [label] occurs. */
  labels: Map<string, number>;
  /** Set once a word has ended in a literal asterisk. */
  sawFootnote: boolean;
}

/** HTML is text, and the scanner reads emphasis and bare addresses. */
class StructureTokenizer extends Tokenizer {
  override html = () => undefined;
  override tag = () => undefined;
  override emStrong = () => undefined;
  override del = () => undefined;
  override url = () => undefined;
}

export function newReader(markdown: string): Reader {
  const labels = new Map<string, number>();
  for (const [label] of markdown.matchAll(/\[[^[\]]+\]/g)) {
    const key = labelKey(label);
    labels.set(key, (labels.get(key) ?? 0) + 1);
  }

  return { lexer: new Lexer({ gfm: true, tokenizer: new StructureTokenizer() }), labels, sawFootnote: false };
}

export const labelKey = (label: string) => label.replace(/\s/g, "").toLowerCase();

/** With no extensions, every token is one of marked's own. */
export const known = (tokens: Token[]) => tokens as MarkedToken[];
