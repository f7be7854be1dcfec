import { FileText, Trash2, Upload } from "lucide-preact";
import { useState } from "preact/hooks";
import type { KnowledgeDocument } from "../../client";
import { ApiError, asError, url } from "../api";
import { count, dateAndTime, size, words } from "../format";
import { Confirm } from "../ui/confirm";
import { useLoaded } from "../ui/hooks";
import { Empty, Failure, Loading, Notice, type Tone } from "../ui/parts";
import { useWorkspace } from "../workspace";

interface Outcome {
  name: string;
  tone: Tone;
  text: string;
}

const libraries: Record<string, string> = {
  documents: "Documents",
  faqs: "FAQs",
  objections: "Objections",
  cases: "Cases",
};
const maxBytes = 10 << 20;

export function Knowledge({ agentId }: { agentId: string }) {
  const { api } = useWorkspace();
  const path = url`/agents/${agentId}/knowledge`;
  const documents = useLoaded(() => api.all<KnowledgeDocument>(path));
  const [library, setLibrary] = useState("documents");
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [dragging, setDragging] = useState(false);
  const [removing, setRemoving] = useState<KnowledgeDocument>();

  async function store(file: File): Promise<Outcome> {
    try {
      if (file.size > maxBytes) {
        throw new ApiError("TOO_LARGE", `it has ${size(file.size)}, and the limit is 10 MB; split it`);
      }

      const form = new FormData();
      form.set("library", library);
      form.set("file", file);
      const stored = await api.send<KnowledgeDocument>("POST", path, form);
      const replaced = documents.value?.some(({ id }) => id === stored.id);
      return {
        name: file.name,
        tone: "good",
        text: `was ${replaced ? "replaced" : "added"}, with ${count(stored.passages, "passage")}.`,
      };
    } catch (thrown) {
      return {
        name: file.name,
        tone: "bad",
        text: `was not added: ${asError(thrown).message.replace(`${file.name}: `, "")}`,
      };
    }
  }

  async function upload(files: File[]) {
    const started = files.map((file) => ({
      file,
      pending: { name: file.name, tone: "info", text: "is uploading…" } satisfies Outcome,
    }));
    setOutcomes((all) => [...all.filter(({ tone }) => tone === "info"), ...started.map(({ pending }) => pending)]);
    for (const { file, pending } of started) {
      const outcome = await store(file);
      setOutcomes((all) => all.map((one) => (one === pending ? outcome : one)));
    }

    await documents.reload();
  }

  async function remove({ id }: KnowledgeDocument) {
    await api.send("DELETE", path + url`/${id}`);
    setOutcomes([]);
    await documents.reload();
  }

  return (
    <>
      <section
        class={dragging ? "dropzone dragging" : "dropzone"}
        aria-label="Upload"
        onDragOver={(event) => {
          event.preventDefault();
          setDragging(true);
        }}
        onDragLeave={() => setDragging(false)}
        onDrop={(event) => {
          event.preventDefault();
          setDragging(false);
          void upload([...(event.dataTransfer?.files ?? [])]);
        }}
      >
        <span class="empty-icon">
          <Upload />
        </span>
        <h2>Drop files here</h2>
        <p class="hint">Markdown, text, HTML or CSV, up to 10 MB each. A file replaces one of the same name.</p>
        <div class="buttons">
          <select aria-label="Library" value={library} onChange={(event) => setLibrary(event.currentTarget.value)}>
            {Object.entries(libraries).map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
          <label class="btn btn-primary">
            Choose files
            <input
              class="unseen"
              type="file"
              multiple
              accept=".md,.markdown,.mdx,.txt,.text,.html,.htm,.csv,.tsv"
              onChange={({ currentTarget: input }) => {
                void upload([...(input.files ?? [])]);
                input.value = "";
              }}
            />
          </label>
        </div>
      </section>
      <div class="stack" role="status">
        {outcomes.map(({ name, tone, text }) => (
          <Notice tone={tone}>
            <strong>{name}</strong> {text}
          </Notice>
        ))}
      </div>
      <Failure error={documents.error} retry={documents.reload} />
      {!documents.value && !documents.error && <Loading what="documents" />}
      {documents.value?.length === 0 && (
        <Empty icon={FileText} title="No documents yet">
          <p>The agent searches what you add here before it answers.</p>
        </Empty>
      )}
      <ul class="documents" aria-label="Documents">
        {documents.value?.map((document) => (
          <li key={document.id}>
            <FileText />
            <div>
              <strong>{document.name}</strong>
              <p class="hint">
                {libraries[document.library] ?? words(document.library)} · {count(document.passages, "passage")} ·{" "}
                {size(document.bytes)} ·{" "}
                {document.updatedAt ? dateAndTime(document.updatedAt) : "from the configuration"}
              </p>
            </div>
            {document.source === "upload" && (
              <button
                type="button"
                class="btn btn-quiet btn-icon"
                aria-label={`Remove ${document.name}`}
                onClick={() => setRemoving(document)}
              >
                <Trash2 />
              </button>
            )}
          </li>
        ))}
      </ul>
      {removing && (
        <Confirm
          title={`Remove ${removing.name}?`}
          verb="Remove"
          action={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <p>The agent will no longer answer from it.</p>
        </Confirm>
      )}
    </>
  );
}
