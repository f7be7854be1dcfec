import assert from "node:assert/strict";
import { test } from "node:test";
import { markdownToHtml } from "../messages/richtext";
import { escapeHtml } from "../messages/richtext/html";
import { asWritten, rendered } from "./richtext-cases";

for (const [group, texts] of Object.entries(asWritten)) {
  test(`shown as written: ${group}`, () => {
    for (const text of texts) {
      const html = markdownToHtml(text).replaceAll("&amp;", "&");
      assert.equal(html, `<p>${escapeHtml(text).replaceAll("&amp;", "&").replaceAll("\n", "<br>")}</p>`);
    }
  });
}

test("markup is rendered as the shared table says", () => {
  const got = rendered.map(({ markdown, sanitized }) => [markdown, markdownToHtml(sanitized ?? markdown)]);
  assert.deepEqual(
    got,
    rendered.map(({ markdown, html }) => [markdown, html]),
  );
});

test("what the sanitizer passed as code never becomes a link, an image or a tag", () => {
  const unsafe = "![a](x) [b](y) <i>";
  for (const markdown of [
    `it\`s ${unsafe} Bob\`s`,
    `> 5 \`${unsafe}\n> a\``,
    `+ 5\n\n      ${unsafe}`,
    `a|b\n-|-\n1|2|\`${unsafe}\``,
    `\`\`\`${unsafe}`,
  ]) {
    assert.ok(markdownToHtml(markdown).includes(escapeHtml(unsafe)), markdown);
  }
});

const words = ["2", "40", "1990", "x", "cm", "Box", "жук"];
const separators = [
  "*",
  "**",
  "***",
  "****",
  "_",
  "__",
  "~",
  "~~",
  "`",
  "``",
  "\\",
  "\\\\",
  "\\*",
  "|",
  "#",
  "<",
  ">",
  "&",
  "+",
  "-",
  "=",
  ".",
  ")*(",
  "[",
  "]",
  " ",
  " * ",
  "* ",
  "~ ",
  " ~",
  " | ",
  ". ",
  ") ",
  "<br>",
  "\n",
  "\n\n",
  "\n# ",
  "\n> ",
  "\n>",
  "\n- ",
  "\n+ ",
  "\n* ",
  "\n---\n",
  "\n===\n",
  "\n    ",
  " *a* ",
  " **a** ",
  " _a_ ",
  " ~~a~~ ",
  " `a` ",
];

/** The words that a reader sees, the numbers of items among them. */
function wordsIn(html: string): string[] {
  const text = html
    .replace(/<\/?(?:a|code|del|em|strong)\b[^>]*>/g, "")
    .replace(/<li value="(\d+)">/g, " $1 ")
    .replace(/<[^>]*>|&lt;br&gt;|&\w+;/g, " ");

  return text.match(/[\p{L}\d]+/gu) ?? [];
}

test("no rendering joins or loses words, at any point of a stream", () => {
  let seed = 1;
  const pick = (choices: string[]) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length] ?? "";
  };

  for (let round = 0; round < 3000; round++) {
    let markdown = pick(words);
    for (let step = 0; step < 7; step++) {
      markdown += pick(separators) + pick(words);
      const written = markdown.replaceAll("<br>", " ").match(/[\p{L}\d]+/gu);
      assert.deepEqual(wordsIn(markdownToHtml(markdown)), written, JSON.stringify(markdown));
    }
  }
});
