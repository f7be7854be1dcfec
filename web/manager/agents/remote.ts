/** What the editor knows of remote agents. */
import type { Remote } from "../../client";
import { isObject, type JsonObject } from "../api";
import type { Draft, Field } from "./definition";

/** A remote agent's protocol, or "" for a model. */
export type Answerer = Remote["protocol"] | "";

export const anyRemote: Answerer[] = ["ag-ui", "ai-sdk", "openai"];

export const retryRisk =
  "After a failure the same run may be sent again, so the remote agent may repeat what it did, such as a payment or an email.";

export const answererOf = (draft: Draft) => (draft.texts["remote.protocol"] ?? "") as Answerer;

export function applies(field: Field, draft: Draft): boolean {
  return field.onlyFor?.includes(answererOf(draft)) ?? true;
}

/** Whether an agent is given Turnway's instructions, knowledge and tools. */
export const takesContext = (answerer: Answerer) => answerer === "" || answerer === "ag-ui";

/** A definition may come from YAML that the server has not yet checked, so each member may have any shape. */
export function remoteOf(definition: object): JsonObject | undefined {
  return "remote" in definition && isObject(definition.remote) ? definition.remote : undefined;
}

/** The scheme, host and port, to which secret headers are bound. */
export function originOf(remote: JsonObject): string | undefined {
  try {
    const { origin } = new URL(remote.url as string);
    return origin.startsWith("http") ? origin : undefined;
  } catch {
    return undefined;
  }
}
