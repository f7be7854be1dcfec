// The table of cases that the server's renderers are tested with too.
import { readFileSync } from "node:fs";
import { join } from "node:path";

interface Cases {
  /** Texts that every renderer shows unchanged, by kind. */
  asWritten: Record<string, string[]>;
  /** `sanitized` is given where the sanitizer changes the Markdown. */
  rendered: { markdown: string; sanitized?: string; html: string; plain: string }[];
}

const path = join(import.meta.dirname, "../../internal/base/richtext/testdata/cases.json");

export const { asWritten, rendered } = JSON.parse(readFileSync(path, "utf8")) as Cases;
