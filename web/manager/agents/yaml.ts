/** Reads and writes YAML by the config file's rules, which are in internal/config/translate.go. */
import { LineCounter, isMap, isNode, isScalar, isSeq, parseDocument, stringify, visit } from "yaml";
import type { Document, ScalarTag, Tags } from "yaml";
import { ApiError, ExactNumber, isObject, type JsonObject } from "../api";
import { mask } from "./secrets";

export class YamlError extends ApiError {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super("INVALID_REQUEST", message);
  }
}

const jsonNumber = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** Only a plain decimal is a number. 01234, +447700900123 and 0x1F stay text, as they are usually codes. */
const decimal: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^(-_*)?\d[\d_.eE+-]*$|^\.\d(_?\d)*([eE][-+]?\d(_?\d)*)?$/,
  identify: (value) => typeof value === "number" || value instanceof ExactNumber,
  stringify: ({ value }) => (value instanceof ExactNumber ? value.text : String(value)),
  resolve(text, refuse) {
    const digits = text.replaceAll("_", "").replace(/^\./, "0.");
    if (!jsonNumber.test(digits) || !Number.isFinite(Number(digits))) return text;
    const number = new ExactNumber(digits);
    if (!number.canBeSent()) refuse(`this browser would round ${text}; put quotes around it, or use a newer browser`);
    return number;
  },
};

const isNumberTag = (tag: Tags[number]) => typeof tag !== "string" && /:(int|float)$/.test(tag.tag);

const rules = {
  schema: "core",
  customTags: (tags: Tags) => [...tags.filter((tag) => !isNumberTag(tag)), decimal],
  resolveKnownTags: false,
  merge: true,
  stringKeys: true,
};

/** Text that other readers of YAML would take for a number is written in quotes. */
export function writeYaml(value: JsonObject): string {
  return stringify(value, { ...rules, compat: "core", lineWidth: 0, aliasDuplicateObjects: false });
}

/** Throws a YamlError if the text is not an object of keys and values. */
export function readYaml(text: string): JsonObject {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { ...rules, lineCounter, prettyErrors: false });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new YamlError(fault.message, lineCounter.linePos(fault.pos[0]).line);
  checkAliases(document, lineCounter);

  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (thrown) {
    throw new YamlError((thrown as Error).message, 1);
  }

  if (!isObject(value)) throw new YamlError("start with a key, such as tools: or nodes:", 1);
  return value;
}

/** Refuses an alias with no anchor. A mask that has lost its quotes is one. */
function checkAliases(document: Document, lineCounter: LineCounter) {
  visit(document, {
    Alias(_key, alias) {
      if (alias.resolve(document)) return;
      const message = alias.source.startsWith("*")
        ? `write "${mask}", in quotes, to keep the stored secret, or replace all of it with the new value`
        : "no anchor has this name; put quotes around text that starts with *";
      throw new YamlError(message, lineCounter.linePos(alias.range?.[0] ?? 0).line);
    },
  });
}

/** The line of the value at a path such as `tools[1].url`, or of the nearest that holds it. 0 if there is none. */
export function lineOf(text: string, path: string): number {
  const lineCounter = new LineCounter();
  let node: unknown = parseDocument(text, { ...rules, lineCounter }).contents;
  let line = 0;
  for (const step of path.split(/[.[\]]+/).filter(Boolean)) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (!isNode(start) || !start.range) break;
    line = lineCounter.linePos(start.range[0]).line;
  }

  return line;
}
