/** What the signed-in user has open, which every view shares. */
import { computed, effect, signal, untracked } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Me } from "../client";
import type { Agent, Draft } from "./agents/definition";
import { Api } from "./api";
import { Inbox } from "./sessions/inbox";

/** No frame announces a change to an agent, so the list is read again this often. */
const agentsRefreshMs = 30_000;

export class Workspace {
  readonly inbox: Inbox;
  /** Reads and writes agents, whose numbers must come back as they were stored. */
  readonly agentsApi: Api;
  /** Every agent that the server lists. For an admin, that includes those whose owner has no key. */
  readonly listedAgents = signal<Agent[]>([]);
  /** The agents that the user has a role in. */
  readonly agents = computed(() => this.listedAgents.value.filter(({ role }) => role !== "none"));
  /** Unsaved edits of agents, each with the version that it began from. */
  readonly drafts = signal(new Map<string, { base: Draft; draft: Draft }>());
  /** Unsent replies, by session. */
  readonly replies = new Map<string, { text: string; mid: string }>();
  readonly title = signal("");

  private constructor(
    readonly api: Api,
    readonly me: Me,
  ) {
    this.agentsApi = api.exact();
    this.inbox = new Inbox(api, () => this.refreshAgents());
  }

  /** Rejects if the server refuses the key. `onExpired` is for a refusal after that. */
  static async open(key: string, onExpired: () => void): Promise<Workspace> {
    const api = new Api(key);
    const [me, agents] = await Promise.all([api.get<Me>("/me"), api.exact().all<Agent>("/agents")]);
    const workspace = new Workspace(new Api(key, onExpired), me);
    workspace.setAgents(agents);
    return workspace;
  }

  agent(id: string): Agent | undefined {
    return this.listedAgents.value.find((agent) => agent.id === id);
  }

  /** Takes the reply to a change, after which the user may have lost the agent. */
  putAgent(agent: Agent): void {
    if (agent.role === "none") return this.dropAgent(agent.id);
    this.setAgents([...this.listedAgents.value.filter(({ id }) => id !== agent.id), agent]);
  }

  dropAgent(id: string): void {
    this.drafts.value = new Map([...this.drafts.value].filter(([key]) => key !== id));
    this.setAgents(this.listedAgents.value.filter((agent) => agent.id !== id));
  }

  private setAgents(agents: Agent[]): void {
    this.listedAgents.value = agents.toSorted((a, b) => a.name.localeCompare(b.name));
  }

  /** A failure leaves the list as it is: the inbox's socket is what reports an outage. */
  refreshAgents(): void {
    const before = this.listedAgents.value;
    this.agentsApi.all<Agent>("/agents").then(
      (agents) => {
        const changedMeanwhile = this.listedAgents.value !== before;
        if (!changedMeanwhile) this.setAgents(agents);
      },
      () => undefined,
    );
  }

  /** Keeps everything live until the returned function is called. */
  start(): () => void {
    const stopped = new AbortController();
    const { signal: until } = stopped;
    const timer = setInterval(() => this.refreshAgents(), agentsRefreshMs);
    addEventListener("focus", () => this.refreshAgents(), { signal: until });
    const warnOfUnsaved = (event: Event) => {
      const hasUnsaved = this.drafts.value.size > 0 || this.replies.size > 0;
      if (hasUnsaved) event.preventDefault();
    };

    addEventListener("beforeunload", warnOfUnsaved, { signal: until });

    // A change of role changes which sessions are seen.
    const access = computed(() =>
      this.agents.value
        .map(({ id, role }) => `${id}/${role}`)
        .sort()
        .join(),
    );
    const stopFollowing = effect(() => {
      void access.value; // Reading it makes the effect run again when it changes.
      return untracked(() => this.inbox.follow(this.agents.value.map(({ id }) => id)));
    });
    const stopTitling = effect(() => {
      const waiting = this.inbox.waiting.value;
      document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${this.title.value} · Agent Manager`;
    });

    return () => {
      stopped.abort();
      clearInterval(timer);
      stopFollowing();
      stopTitling();
    };
  }
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("this view needs a signed-in user");
  return workspace;
}

export function useTitle(title: string): void {
  const workspace = useWorkspace();
  useEffect(() => void (workspace.title.value = title), [title]);
}
