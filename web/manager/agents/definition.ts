/** An agent's definition, and the draft of it that the editor changes. */
import type { Agent as StoredAgent } from "../../client";
import { ApiError, ExactNumber, isObject, type JsonObject } from "../api";
import { readHeaders, writeHeaders } from "./headers";
import { applies, type Answerer } from "./remote";
import { YamlError, lineOf, readYaml, writeYaml } from "./yaml";

/** The editor reads a definition as plain JSON, so that it keeps keys that it does not know. The server sets a name. */
export type Agent = JsonObject &
  Required<Pick<StoredAgent, "id" | "name" | "role" | "readOnly">> &
  Pick<StoredAgent, "owner" | "orphaned" | "warnings">;

export type Tab = "settings" | "tools" | "sharing";

export interface Field {
  path: string;
  label: string;
  kind: "text" | "long" | "lines" | "headers" | "number" | "secret" | "switch" | "select";
  hint?: string;
  placeholder?: string;
  options?: Record<string, string>;
  /** A switch that is on when the definition does not name it. */
  onByDefault?: boolean;
  /** Only the owner may change it. The server's list is OwnerOnlyChange, in internal/agent. */
  ownerOnly?: boolean;
  /** A list whose entries may hold spaces and commas, so that only a new line starts another. */
  wholeLines?: boolean;
  /** The field is hidden unless one of these answers. A hidden member of `remote` is also left out of a save. */
  onlyFor?: Answerer[];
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
const serverKeys = ["role", "readOnly", "orphaned", "warnings", "droppedSecrets", "account"];

export function toDraft(definition: JsonObject, fields: Field[]): Draft {
  const texts: Record<string, string> = {};
  for (const { path, kind, onByDefault = false } of fields) {
    const [key = "", inner] = path.split(".");
    const outer = definition[key];
    const value = inner && isObject(outer) ? outer[inner] : outer;
    if (kind === "headers" && isObject(value)) {
      texts[path] = writeHeaders(value);
      continue;
    }

    const items = Array.isArray(value) ? value : [value ?? (kind === "switch" ? onByDefault : "")];
    texts[path] = items.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).join("\n");
  }

  const rest = without(definition, [...serverKeys, ...fields.map(topKey)]);
  return { texts, yaml: Object.keys(rest).length > 0 ? writeYaml(rest) : "" };
}

/**
 * Throws a YamlError if the YAML cannot be read, and an ApiError for a field that cannot. `remote` alone may be in
 * both, so that it can be pasted from a config file. The YAML's members then take priority.
 */
export function fromDraft(draft: Draft, fields: Field[]): JsonObject {
  const { remote, ...rest } = readYaml(draft.yaml);
  const definition: Record<string, unknown> = rest;
  const misplaced = fields.find((field) => topKey(field) in definition);
  if (misplaced) {
    const key = topKey(misplaced);
    throw new YamlError(`${key} has a field of its own, “${misplaced.label}”; remove it here`, lineOf(draft.yaml, key));
  }

  for (const field of fields) {
    if (topKey(field) === "remote" && !applies(field, draft)) continue;
    const value = read(field, draft.texts[field.path] ?? "");
    if (value === undefined) continue;
    const [key = "", inner] = field.path.split(".");
    definition[key] = inner ? { ...(definition[key] as JsonObject | undefined), [inner]: value } : value;
  }

  const typed = definition as JsonObject; // An ExactNumber is written as a JSON number.
  return remote === undefined ? typed : applyPatch(typed, { remote });
}

function read(field: Field, text: string) {
  const { kind, path, onByDefault = false } = field;
  if (text.trim() === "") return undefined;
  switch (kind) {
    case "switch":
      return text === String(onByDefault) ? undefined : !onByDefault;
    case "lines":
      return entries(field, text);
    case "headers":
      return readHeaders(path, text);
    case "number":
      return wholeNumber(path, text.trim());
    default:
      return kind === "long" ? text : text.trim();
  }
}

function wholeNumber(path: string, text: string): ExactNumber {
  const refusal = (message: string) => new ApiError("INVALID_REQUEST", message, path);
  if (!/^(0|[1-9]\d*)$/.test(text)) throw refusal("must be a whole number, in digits alone, with no 0 in front");
  const number = new ExactNumber(text);
  if (!number.canBeSent()) throw refusal("has more digits than this browser can keep");
  return number;
}

/** Splits a list typed one to a line, or with commas or spaces between. A comma inside a URL stays. */
function entries({ wholeLines }: Field, text: string): string[] {
  if (wholeLines) return text.match(/\S(.*\S)?/g) ?? [];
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

/** What the server makes of a definition and a merge patch. */
export function applyPatch(before: JsonObject, patch: JsonObject): JsonObject {
  const after = without(before, Object.keys(patch));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) continue;
    const oldValue = before[key];
    after[key] = isObject(value) ? applyPatch(isObject(oldValue) ? oldValue : {}, value) : value;
  }

  return after;
}

/** A failure or a warning, at the field or the line of YAML that caused it. With neither, it is about the whole. */
export interface LocatedError {
  message: string;
  tab?: Tab;
  field?: string;
  line?: number;
}

export function locateError(error: { path: string; message: string }, draft: Draft, sections: Section[]): LocatedError {
  const { path, message } = error;
  if (error instanceof YamlError) return { message, tab: "tools", line: error.line };

  const line = lineOf(draft.yaml, path);
  if (line) return { message, tab: "tools", line };

  for (const { tab, fields } of sections) {
    const field = fields.find((f) => isWithin(path, f.path) && applies(f, draft));
    if (!field) continue;

    const index = Number(/\[(\d+)\]$/.exec(path)?.[1]);
    const header = field.kind === "headers" && path.slice(field.path.length + 1);
    const entry = header || entries(field, draft.texts[field.path] ?? "")[index];
    const reason = message.replace(`${path}: `, "");
    return { message: entry && !reason.includes(entry) ? `“${entry}” ${reason}` : reason, tab, field: field.path };
  }

  return { message };
}

function isWithin(path: string, outer: string): boolean {
  return path === outer || path.startsWith(`${outer}[`) || path.startsWith(`${outer}.`);
}

/** The server's warnings about a stored agent. */
export function warningsOf(agent: Agent, sections: Section[]): LocatedError[] {
  if (!agent.warnings) return [];
  const draft = toDraft(
    agent,
    sections.flatMap((section) => section.fields),
  );
  return agent.warnings.map(({ path, message }) =>
    locateError({ path, message: `${path}: ${message}` }, draft, sections),
  );
}
