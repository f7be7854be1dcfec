import { useMemo, useState } from "preact/hooks";
import { ApiError, url, type JsonObject } from "../api";
import { navigate, paths } from "../route";
import { useAction } from "../ui/hooks";
import { useWorkspace } from "../workspace";
import { fromDraft, mergePatch, locateError, toDraft, type Agent, type Draft } from "./definition";
import { sectionsFor } from "./fields";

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
  const { api, me, drafts } = workspace;
  const sections = useMemo(() => sectionsFor(me.models), [me]);
  const fields = sections.flatMap((section) => section.fields);
  const stored = useMemo(() => toDraft(start, fields), [start]);
  const unsaved = drafts.value.get(draftKey);
  const draft = unsaved?.draft ?? stored;
  const [saved, setSaved] = useState<{ droppedSecrets: string[] }>();
  const action = useAction();
  const error = useMemo(() => {
    if (!action.error) return undefined;
    const idIsTaken = !agent && action.error.code === "CONFLICT";
    const failure = idIsTaken ? new ApiError("CONFLICT", action.error.message, "id") : action.error;
    return locateError(failure, draft, sections);
  }, [action.error]);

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
    if (error?.field === path) action.clear();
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

  function store(definition: JsonObject): Promise<Agent> {
    if (!agent) return api.send("POST", "/agents", definition);
    const base = fromDraft(unsaved?.base ?? stored, fields);
    return api.send("PATCH", url`/agents/${agent.id}`, mergePatch(base, definition));
  }

  const save = () =>
    action.run(async () => {
      const definition = fromDraft(draft, fields);
      const result = await store(definition);
      workspace.putAgent(result);
      change(undefined);
      setSaved({ droppedSecrets: (result.droppedSecrets as string[] | undefined) ?? [] });
      if (!agent) navigate(paths.agent(result.id), { replace: true });
    });

  return { sections, draft, dirty: Boolean(unsaved), busy: action.busy, error, saved, setText, setYaml, discard, save };
}
