import type { MarkedToken, Token } from "marked";
import { element, escapeHtml, startTag } from "./html";
import type { Part } from "./parts";
import { known, type Reader } from "./reader";
import { Scanner } from "./scanner";

/** Reads the text of a paragraph, heading or cell. */
export function inlineHtml(reader: Reader, markdown: string): string {
  const text = markdown.trim();
  if (!/[`[<]/.test(text)) return new Scanner(reader, [{ kind: "text", shown: text }], false).scan();
  return tokensHtml(reader, reader.lexer.inlineTokens(text), false);
}

function tokensHtml(reader: Reader, tokens: Token[], inLabel: boolean): string {
  return new Scanner(
    reader,
    known(tokens).map((token) => partOf(reader, token)),
    inLabel,
  ).scan();
}

function partOf(reader: Reader, token: MarkedToken): Part {
  switch (token.type) {
    case "codespan":
      return { kind: "code", shown: token.raw, html: element("code", escapeHtml(token.text)) };
    case "image": {
      const html = startTag("img", { src: token.href, alt: withoutTags(tokensHtml(reader, token.tokens, true)) });
      return { kind: "element", shown: token.text, html };
    }
    case "link": {
      const attributes = { href: token.href, title: token.title };
      if (token.raw.startsWith("<")) {
        return { kind: "element", shown: token.text, html: element("a", escapeHtml(token.text), attributes) };
      }

      const label = tokensHtml(reader, token.tokens, true);
      return { kind: "link", shown: withoutTags(label), html: element("a", label, attributes) };
    }
    default:
      return { kind: "text", shown: token.raw };
  }
}

const withoutTags = (html: string) => html.replaceAll("<br>", " ").replace(/<[^>]*>/g, "");
