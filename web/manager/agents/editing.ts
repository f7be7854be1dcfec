import { useMemo, useState } from "preact/hooks";
import { ApiError, url, type JsonObject } from "../api";
import { navigate, paths } from "../route";
import { useAction } from "../ui/hooks";
import { useWorkspace } from "../workspace";
import { consequencesOf, type Consequences } from "./consequences";
import {
  applyPatch,
  fromDraft,
  mergePatch,
  locateError,
  toDraft,
  warningsOf,
  without,
  type Agent,
  type Draft,
} from "./definition";
import { sectionsFor } from "./fields";
import { answererOf } from "./remote";

/** A save that waits for the user to agree. */
export interface Question {
  name: string;
  consequences: Consequences;
  accept: () => Promise<unknown>;
  decline: () => void;
}

/** Suggests an id for a name: "Café Help" gives "cafe-help". */
function slug(name: string): string {
  const words =
    name
      .normalize("NFKD")
      .toLowerCase()
      .match(/[a-z0-9\p{M}]+/gu) ?? [];

  return words.join("-").replace(/\p{M}/gu, "");
}

/**
 * Edits `agent`, or with none a new agent that starts as `start`. Unsaved changes
 * outlive the view, so that one can leave to answer a customer.
 */
export function useEditing(agent: Agent | undefined, start: JsonObject, draftKey: string) {
  const workspace = useWorkspace();
  const { agentsApi: api, me, drafts } = workspace;
  const fields = useMemo(() => sectionsFor(me.models, "").flatMap((section) => section.fields), [me]);
  const stored = useMemo(() => toDraft(start, fields), [start]);
  const unsaved = drafts.value.get(draftKey);
  const draft = unsaved?.draft ?? stored;
  const sections = sectionsFor(me.models, answererOf(draft));
  const [saved, setSaved] = useState<{ droppedSecrets: string[] }>();
  const [question, setQuestion] = useState<Question>();
  const action = useAction();
  const error = useMemo(() => {
    if (!action.error) return undefined;
    // The id of an agent that the user may not see is refused as not found.
    const idIsRefused = !agent && ["CONFLICT", "NOT_FOUND"].includes(action.error.code);
    const failure = idIsRefused ? new ApiError("CONFLICT", "this ID is taken; choose another", "id") : action.error;
    return locateError(failure, draft, sections);
  }, [action.error]);
  const warnings = useMemo(() => (agent ? warningsOf(agent, sections) : []), [agent]);

  function change(next: Draft | undefined) {
    const all = new Map(drafts.value);
    const base = unsaved?.base ?? stored;
    if (next && JSON.stringify(next) !== JSON.stringify(base)) all.set(draftKey, { base, draft: next });
    else all.delete(draftKey);
    drafts.value = all;
    setSaved(undefined);
  }

  function setText(path: string, text: string) {
    const texts = { ...draft.texts, [path]: text };
    const idFollowsName = !agent && draft.texts.id === slug(draft.texts.name ?? "");
    if (path === "name" && idFollowsName) texts.id = slug(text);
    if (error?.field === path || path === "remote.protocol") action.clear();
    change({ ...draft, texts });
  }

  function setYaml(yaml: string) {
    if (error?.line) action.clear();
    change({ ...draft, yaml });
  }

  function discard() {
    action.clear();
    change(undefined);
  }

  async function store(request: JsonObject) {
    const result = await (agent
      ? api.send<Agent>("PATCH", url`/agents/${agent.id}`, request)
      : api.send<Agent>("POST", "/agents", request));
    if (result.role === "none") navigate(paths.agents);
    workspace.putAgent(result);
    change(undefined);
    setSaved({ droppedSecrets: (result.droppedSecrets as string[] | undefined) ?? [] });
    if (!agent) navigate(paths.agent(result.id, warningsOf(result, sections)[0]?.tab), { replace: true });
  }

  /** Returns the request that saves the draft, and what it would do. */
  async function prepare() {
    const definition = fromDraft(draft, fields);
    // A copy has none of the original's secret headers to lose.
    if (!agent) return { request: definition, consequences: consequencesOf(without(start, ["remote"]), definition) };

    // A list is replaced whole, so a save can bring back a name that a colleague has just removed.
    const current = await api.get<Agent>(url`/agents/${agent.id}`);
    const request = mergePatch(fromDraft(unsaved?.base ?? stored, fields), definition);
    return { request, consequences: consequencesOf(current, applyPatch(current, request)) };
  }

  const save = () =>
    action.run(async () => {
      const { request, consequences } = await prepare();
      if (!consequences) return store(request);
      const decline = () => setQuestion(undefined);
      const accept = () => {
        decline(); // The dialog closes first, so that a field with an error can take the focus.
        return action.run(() => store(request));
      };

      setQuestion({ name: draft.texts.name || draft.texts.id || "the agent", consequences, accept, decline });
    });

  const state = { sections, draft, dirty: Boolean(unsaved), busy: action.busy, error, warnings, question, saved };
  return { ...state, setText, setYaml, discard, save };
}
