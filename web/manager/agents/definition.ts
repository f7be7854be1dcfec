/** An agent's definition, and the draft of it that the editor changes. */
import { LineCounter, isMap, isNode, isScalar, isSeq, parseDocument, stringify } from "yaml";
import type { Agent as StoredAgent } from "../../client";
import { ApiError, isObject, type JsonObject } from "../api";

/** The editor reads a definition as plain JSON, so that it keeps keys that it does not know. The server sets a name. */
export type Agent = JsonObject & Required<Pick<StoredAgent, "id" | "name" | "role" | "readOnly">>;

export type Tab = "settings" | "tools" | "sharing";

export interface Field {
  path: string;
  label: string;
  kind: "text" | "long" | "lines" | "number" | "switch" | "select";
  hint?: string;
  placeholder?: string;
  options?: Record<string, string>;
  /** A switch that is on when the definition does not name it. */
  onByDefault?: boolean;
  ownerOnly?: boolean;
}

export interface Section {
  tab: Tab;
  title: string;
  fields: Field[];
}

/** What has been typed: each field's text by its path, and the keys that no field covers as YAML. */
export interface Draft {
  texts: Record<string, string>;
  yaml: string;
}

/** The keys that the server adds to a definition, or decides itself. */
const serverKeys = ["role", "readOnly", "droppedSecrets", "account"];

export function toDraft(definition: JsonObject, fields: Field[]): Draft {
  const texts: Record<string, string> = {};
  for (const { path, kind, onByDefault = false } of fields) {
    const [key = "", inner] = path.split(".");
    const outer = definition[key];
    const value = inner && isObject(outer) ? outer[inner] : outer;
    const items = Array.isArray(value) ? value : [value ?? (kind === "switch" ? onByDefault : "")];
    texts[path] = items.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).join("\n");
  }

  const rest = without(definition, [...serverKeys, ...fields.map(topKey)]);
  return { texts, yaml: Object.keys(rest).length > 0 ? stringify(rest, { lineWidth: 0 }) : "" };
}

/** Throws a YamlError if the YAML cannot be read, and an ApiError for a field that cannot. */
export function fromDraft(draft: Draft, fields: Field[]): JsonObject {
  const definition = readYaml(draft.yaml);
  const misplaced = fields.find((field) => topKey(field) in definition);
  if (misplaced) {
    const key = topKey(misplaced);
    throw new YamlError(`${key} has a field of its own, “${misplaced.label}”; remove it here`, lineOf(draft.yaml, key));
  }

  for (const field of fields) {
    const value = read(field, draft.texts[field.path] ?? "");
    if (value === undefined) continue;
    const [key = "", inner] = field.path.split(".");
    definition[key] = inner ? { ...(definition[key] as JsonObject | undefined), [inner]: value } : value;
  }

  return definition;
}

function read({ kind, path, onByDefault = false }: Field, text: string) {
  if (text.trim() === "") return undefined;
  switch (kind) {
    case "switch":
      return text === String(onByDefault) ? undefined : !onByDefault;
    case "lines":
      return entries(text);
    case "number":
      if (!/^\d{1,9}$/.test(text.trim())) {
        throw new ApiError("INVALID_REQUEST", "must be a whole number, in digits alone", path);
      }

      return Number(text);
    default:
      return kind === "long" ? text : text.trim();
  }
}

/** Splits a list typed one to a line, or with commas or spaces between. A comma inside a URL stays. */
export function entries(text: string): string[] {
  const items = text
    .split(/\s+/)
    .flatMap((item) => (item.includes("/") ? item.split(/[,;](?=https?:|$)/) : item.split(/[,;]/)));

  return items.filter(Boolean);
}

const topKey = (field: Field) => field.path.replace(/\..*/, "");

export function without(object: JsonObject, keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** The JSON merge patch from one definition to another, so that a save leaves others' changes to other keys alone. */
export function mergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of Object.keys({ ...before, ...after })) {
    const oldValue = before[key];
    const newValue = after[key];
    if (JSON.stringify(oldValue) === JSON.stringify(newValue)) continue;
    patch[key] = isObject(oldValue) && isObject(newValue) ? mergePatch(oldValue, newValue) : (newValue ?? null);
  }

  return patch;
}

export class YamlError extends ApiError {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super("INVALID_REQUEST", message);
  }
}

function readYaml(text: string): JsonObject {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new YamlError(fault.message, lineCounter.linePos(fault.pos[0]).line);
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (thrown) {
    // An alias with no anchor. A secret's mask, typed without quotes, is one.
    const aliasIndex = text.split("\n").findIndex((line) => /[:-] +\*/.test(line));
    throw new YamlError((thrown as Error).message, 1 + Math.max(0, aliasIndex));
  }

  if (!isObject(value)) throw new YamlError("start with a key, such as tools: or nodes:", 1);
  return value;
}

/** The line of the value at a path such as `tools[1].url`, or of the nearest that holds it. 0 if there is none. */
export function lineOf(text: string, path: string): number {
  const lineCounter = new LineCounter();
  let node: unknown = parseDocument(text, { lineCounter }).contents;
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

/** A failure, at the field or the line of YAML that caused it. With neither, it is about the whole. */
export interface LocatedError {
  message: string;
  tab?: Tab;
  field?: string;
  line?: number;
}

export function locateError(error: ApiError, draft: Draft, sections: Section[]): LocatedError {
  const { path, message } = error;
  if (error instanceof YamlError) return { message, tab: "tools", line: error.line };
  for (const { tab, fields } of sections) {
    const field = fields.find((f) => path === f.path || path.startsWith(`${f.path}[`));
    if (!field) continue;

    const index = Number(/\[(\d+)\]$/.exec(path)?.[1]);
    const entry = entries(draft.texts[field.path] ?? "")[index];
    const reason = message.replace(`${path}: `, "");
    return { message: entry && !reason.includes(entry) ? `“${entry}” ${reason}` : reason, tab, field: field.path };
  }

  const line = lineOf(draft.yaml, path);
  return line ? { message, tab: "tools", line } : { message };
}
