// Reads sanitized Markdown for display, by the rule in docs/ui-engine.md: a character is markup only where it is
// unlikely to mean anything else, and is otherwise shown as it was written.
//
// marked finds the blocks, code and links, as the sanitizer expects of a renderer. These files may then show some of
// them as text, but never make a link or an image out of what marked took for code.
//
// The server's reader, in internal/base/richtext, must give the same result. Both are tested with its cases.json.
import { blocksHtml } from "./blocks";
import { newReader } from "./reader";

export function markdownToHtml(markdown: string): string {
  const source = markdown.replace(/\r\n?/g, "\n");
  const reader = newReader(source);
  return blocksHtml(reader, reader.lexer.blockTokens(source, []));
}
