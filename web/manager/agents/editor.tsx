import { Check } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Failure, Notice } from "../ui/parts";
import { ApiError } from "../api";
import { sentence } from "../format";
import { FieldControl, YamlEditor } from "./controls";
import type { Agent, Field, Tab } from "./definition";
import type { useEditing } from "./editing";
import { answererOf, applies, takesContext } from "./remote";

interface Props {
  /** Absent for an agent that is being created. */
  agent: Agent | undefined;
  editing: ReturnType<typeof useEditing>;
  tab: Tab;
  /** What stands above the fields. */
  children: ComponentChildren;
}

export function Editor({ agent, editing, tab, children }: Props) {
  const { draft, error, busy, dirty, saved, warnings } = editing;
  const warningElsewhere = warnings.find((warning) => warning.tab !== tab);
  const readOnly = Boolean(agent?.readOnly);

  const answerer = answererOf(draft);

  function locked(field: Field): boolean {
    if (busy || readOnly) return true;
    if (!agent) return field.path === "owner";
    if (field.path === "id") return true;
    return Boolean(field.ownerOnly) && agent.role !== "owner";
  }

  function saveStatus() {
    if (error) return "Not saved";
    if (dirty) return "Unsaved changes";
    return (
      saved && (
        <>
          <Check /> Saved
        </>
      )
    );
  }

  const submit = (event: Event) => {
    event.preventDefault();
    if (dirty || !agent) void editing.save();
  };

  const saveOnShortcut = (event: KeyboardEvent) => {
    if ((event.metaKey || event.ctrlKey) && event.key === "s") submit(event);
  };

  return (
    <form class="editor" noValidate onSubmit={submit} onKeyDown={saveOnShortcut}>
      <div class="scroll" key={tab}>
        <div class="column">
          {children}
          {tab === "sharing" && agent?.role === "editor" && !readOnly && (
            <Notice tone="info">
              As an editor, you can change Allowed sites. Only the agent’s owner can change the rest of this page.
            </Notice>
          )}
          {editing.sections
            .filter((section) => section.tab === tab)
            .map(({ title, fields }) => (
              <section class="card" key={title}>
                <h2>{title}</h2>
                <div class="fields">
                  {fields
                    .filter((field) => applies(field, draft))
                    .map((field) => (
                      <FieldControl
                        key={field.path}
                        field={field}
                        text={draft.texts[field.path] ?? ""}
                        locked={locked(field)}
                        error={error?.field === field.path ? error : undefined}
                        warnings={warnings.filter((w) => w.field === field.path).map((w) => w.message)}
                        onInput={(text) => editing.setText(field.path, text)}
                      />
                    ))}
                </div>
              </section>
            ))}
          {tab === "tools" && answerer && (
            <Notice tone="info">
              {takesContext(answerer)
                ? "The remote agent is offered these tools beside its own."
                : "The remote agent uses only its own tools: only an AG-UI agent is offered these."}{" "}
              It cannot have a flow.
            </Notice>
          )}
          {tab === "tools" && (
            <section class="card">
              <h2>Tools and flow</h2>
              <p class="hint">
                YAML or JSON, as in the config file: <code>tools</code>, <code>objects</code>, <code>nodes</code>,{" "}
                <code>variables</code>, <code>crm</code> and <code>profiles</code>. Leave <code>********</code> as it is
                to keep a stored secret, or replace all of it. A <code>remote</code> block moves to Settings when you
                save.
              </p>
              <YamlEditor
                text={draft.yaml}
                locked={busy || readOnly}
                error={error?.line ? error : undefined}
                warnings={warnings.filter((w) => w.line).map((w) => w.message)}
                onInput={editing.setYaml}
              />
            </section>
          )}
          {tab === "sharing" && agent?.public && (
            <section class="card">
              <h2>Put it on your site</h2>
              <pre class="snippet">{`<script src="${location.origin}/widget.js" data-agent="${agent.id}"></script>`}</pre>
            </section>
          )}
        </div>
      </div>
      {!readOnly && (
        <footer class="save-bar">
          {error && !error.tab && <Failure error={new ApiError("", error.message)} />}
          {saved && saved.droppedSecrets.length > 0 && (
            <Notice tone="warn" role="alert">
              These secrets could not follow the change, so enter them again: {saved.droppedSecrets.join(", ")}
            </Notice>
          )}
          {saved && warningElsewhere && (
            <Notice tone="warn" role="alert">
              {sentence(warningElsewhere.message)}
            </Notice>
          )}
          <p class="hint" role="status">
            {saveStatus()}
          </p>
          {dirty && (
            <button type="button" class="btn" onClick={editing.discard}>
              Discard
            </button>
          )}
          <button class="btn btn-primary" disabled={busy || (!dirty && Boolean(agent))}>
            {agent ? "Save" : "Create agent"}
          </button>
        </footer>
      )}
    </form>
  );
}
