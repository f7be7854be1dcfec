import type { Tokens } from "marked";
import { element } from "./html";
import { inlineHtml } from "./inlines";
import type { Reader } from "./reader";

/** Splits each row again, because marked drops the cells that have no header. */
export function tableHtml(reader: Reader, table: Tokens.Table): string {
  const [header = "", , ...rows] = table.raw.trim().split("\n");
  const rowHtml = (line: string, tag: string) => {
    const cells = splitRow(line);
    while (cells.length < table.align.length) cells.push("");
    return element(
      "tr",
      cells.map((cell, i) => element(tag, inlineHtml(reader, cell), { align: table.align[i] })).join(""),
    );
  };

  const head = element("thead", rowHtml(header, "th"));
  const body = rows.map((row) => rowHtml(row, "td")).join("");
  return element("table", head + (body && element("tbody", body)));
}

/** Cuts a row at each pipe that has no backslash before it. */
function splitRow(line: string): string[] {
  const cells = line
    .trim()
    .replace(/^\|/, "")
    .split(/(?<!\\)\|/);
  if (cells.at(-1) === "") cells.pop();
  return cells.map((cell) => cell.replaceAll("\\|", "|"));
}
