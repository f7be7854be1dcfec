import type { MarkedToken, Token, Tokens } from "marked";
import { skipBack } from "./chars";
import { element, escapeHtml, startTag } from "./html";
import { inlineHtml } from "./inlines";
import { isTextList, listAsText, markerOf, soleText } from "./lists";
import { known, labelKey, type Reader } from "./reader";
import { Scanner } from "./scanner";
import { tableHtml } from "./tables";

// As in "# 5" and "# of guests", but not "# 1. Sizes".
const numberSign = /^#+$|^#[ \t]+(?:of |\d+(?:$|[^\d.)]|[.)](?:$|\S)))/;
const greaterThan = /^>(?:$|[=:.]|[ \t]*-?\p{Sc}?\.?\d)/u;
const divider = /^(?:[-_ \t]+|\*[ \t]*\*[ \t]*\*)$/;
const language = /^(?:[A-Za-z][A-Za-z+#._-]*\d{0,2})?$/;

/** A block as HTML. That of a text has no <p> around it yet. */
interface Block {
  isText: boolean;
  html: string;
}

/** Where a block stands. */
interface Place {
  underText: boolean;
  /** It follows something in a list's item. */
  inItem: boolean;
}

const text = (html: string): Block => ({ isText: true, html });
const structure = (html: string): Block => ({ isText: false, html });
const firstLine = (token: Token) => token.raw.trim().split("\n", 1).join("").trim();

/** Blocks that turn out to be text are one paragraph with the lines next to them. */
export function blocksHtml(reader: Reader, tokens: Token[], item?: Tokens.ListItem): string {
  const blocks: Block[] = [];
  let gap = "";
  for (const token of known(tokens)) {
    if (token.type === "space" || token.type === "checkbox") {
      gap += token.raw;
      continue;
    }

    const last = blocks.at(-1);
    const underText = last?.isText === true && gap.split("\n").length <= 2;
    const block = blockOf(reader, token, { underText, inItem: item !== undefined && last !== undefined });
    gap = token.raw.slice(token.raw.trimEnd().length);
    if (block.html === "") continue;
    if (block.isText && underText) last.html += `<br>${block.html}`;
    else blocks.push(block);
  }

  const first = blocks[0];
  if (item?.task && first) first.html = `${item.checked ? "☑" : "☐"} ${first.html.replace(/^\[[ xX]\] /, "")}`;
  const isTight = item?.loose === false && blocks.filter(({ isText }) => isText).length === 1;
  return blocks.map(({ isText, html }) => (isText && !isTight ? element("p", html) : html)).join("");
}

function blockOf(reader: Reader, token: MarkedToken, { underText, inItem }: Place): Block {
  switch (token.type) {
    case "heading":
      return heading(reader, token);
    case "hr":
      return underText || !divider.test(firstLine(token)) ? text(firstLine(token)) : structure(startTag("hr"));
    case "code":
      return codeBlock(token);
    case "blockquote":
      return quote(reader, token);
    case "list":
      return isTextList(reader, token, inItem) ? text(listAsText(reader, token)) : list(reader, token);
    case "table":
      return structure(tableHtml(reader, token));
    case "def":
      return definition(reader, token);
    default:
      return text(inlineHtml(reader, "text" in token ? token.text : token.raw));
  }
}

function heading(reader: Reader, token: Tokens.Heading): Block {
  const [line = "", ...more] = token.raw.trim().split("\n");
  const underline = more.at(-1);
  if (underline !== undefined) return text(`${inlineHtml(reader, token.text)}<br>${escapeHtml(underline.trim())}`);
  if (numberSign.test(line)) return text(inlineHtml(reader, line));
  const closing = ` ${"#".repeat(token.depth)}`;
  const title = line.slice(token.depth, line.endsWith(closing) ? -closing.length : undefined);
  return structure(element(`h${token.depth}`, inlineHtml(reader, title)));
}

/** Keeps what follows an opening fence, unless it names a language. */
function codeBlock(token: Tokens.Code): Block {
  const fence = token.codeBlockStyle === "indented" ? "" : firstLine(token);
  const namesLanguage = language.test(fence.replace(/^[`~ \t]+/, ""));
  const code = namesLanguage ? token.text : `${fence.replace(/^[` \t]+/, "")}\n${token.text}`;
  const end = skipBack(code, code.length, (c) => c === "\n");
  return structure(element("pre", element("code", escapeHtml(code.slice(0, end)))));
}

function quote(reader: Reader, token: Tokens.Blockquote): Block {
  if (soleText(token.tokens) === undefined || !greaterThan.test(firstLine(token))) {
    return structure(element("blockquote", blocksHtml(reader, token.tokens)));
  }

  const lines = token.raw.split("\n").filter((line) => !["", ">"].includes(line.trim()));
  return text(inlineHtml(reader, lines.join("\n") || ">"));
}

/** Each item keeps its own number. The style sheet draws the markers "+" and ")". */
function list(reader: Reader, token: Tokens.List): Block {
  const items = token.items.map((item) => {
    const value = token.ordered ? markerOf(item).slice(0, -1) : undefined;
    return element("li", blocksHtml(reader, item.tokens, item), { value });
  });
  const marker = /[+)]$/.exec(markerOf(token))?.[0];
  const start = token.ordered && token.start !== 1 ? String(token.start) : undefined;
  return structure(element(token.ordered ? "ol" : "ul", items.join(""), { start, "data-marker": marker }));
}

/** Shows a link's definition if nothing refers to it, as in a list of sources. */
function definition(reader: Reader, token: Tokens.Def): Block {
  const label = token.raw.slice(0, token.raw.indexOf("]:") + 1);
  const isUsed = (reader.labels.get(labelKey(label)) ?? 0) > 1;
  return text(isUsed ? "" : new Scanner(reader, [{ kind: "text", shown: token.raw.trim() }], false).scan());
}
