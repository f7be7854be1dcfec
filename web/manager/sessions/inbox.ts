/** Every session that the user may see, kept live. */
import { computed, signal } from "@preact/signals";
import { watch, type WatchFrame, type WatchOptions } from "../../client";
import { asError, url, type Api, type ApiError, type Page } from "../api";
import { byUrgency, keyOf, supersedes, isWaiting, type Summary } from "./summary";

/** How many more pages of an agent's sessions, of 1,000 each, are read at a time. */
const pagesAtOnce = 20;
/** A burst of changes is sorted and drawn once. */
const publishMs = 100;

/** One reading of an agent's list. */
interface Listing {
  /** The sessions that this reading or the socket has reported since it began. */
  seen: Set<string>;
  erased: Set<string>;
  state: "loading" | "whole" | "truncated" | ApiError;
}

export class Inbox {
  /** Sorted by urgency. */
  readonly sessions = signal<Summary[]>([]);
  readonly waiting = computed(() => this.sessions.value.filter(isWaiting).length);
  readonly connected = signal(true);
  readonly progress = signal<{ loading: boolean; truncated: boolean; error?: ApiError }>({
    loading: true,
    truncated: false,
  });

  private readonly known = new Map<string, Summary>();
  private readonly listings = new Map<string, Listing>();
  private pages = pagesAtOnce;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly api: Api,
    private readonly onAccessLost: () => void,
  ) {}

  /** Follows these agents, and no others, until the returned function is called. */
  follow(agentIds: string[]): () => void {
    for (const agentId of agentIds) this.begin(agentId);
    this.forget((s) => !this.listings.has(s.agentRid));
    this.connected.value = true;

    const subscriptions = agentIds.map((agentId) => ({ agentId, summariesOnly: true }));
    const options: WatchOptions = {
      token: this.api.key,
      onFrame: (frame) => this.receive(frame),
      onStatus: (status) => (this.connected.value = status === "connected"),
    };
    const stop = subscriptions.length > 0 ? watch(location.origin, subscriptions, options) : undefined;
    return () => {
      stop?.();
      this.listings.clear();
    };
  }

  reload(): void {
    for (const agentId of [...this.listings.keys()]) void this.list(agentId);
  }

  loadOlder(): void {
    this.pages += pagesAtOnce;
    this.reload();
  }

  private receive(frame: WatchFrame): void {
    switch (frame.type) {
      case "subscribed": // Listing after subscribing leaves no gap, on a reconnection too.
        return void this.list(frame.agentId);
      case "session":
        return this.put(frame.session);
      case "erased": {
        const key = keyOf(frame.agentId, frame.sessionId);
        const listing = this.listings.get(frame.agentId);
        if (listing?.state === "loading") listing.erased.add(key);
        this.known.delete(key);
        return this.publish();
      }
      case "error": {
        const refusal = new Error(frame.error.message);
        const agentIds = frame.agentId ? [frame.agentId] : [...this.listings.keys()];
        for (const agentId of agentIds) {
          const listing = this.begin(agentId);
          listing.state = asError(refusal);
        }

        this.forget((s) => !frame.agentId || s.agentRid === frame.agentId);
        this.onAccessLost();
      }
    }
  }

  private begin(agentId: string): Listing {
    const listing: Listing = { seen: new Set(), erased: new Set(), state: "loading" };
    this.listings.set(agentId, listing);
    this.publish();
    return listing;
  }

  /** Reads every session that waits for a person, however old, and then the newest of the rest. */
  private async list(agentId: string): Promise<void> {
    const listing = this.begin(agentId);
    const isCurrent = () => this.listings.get(agentId) === listing;
    const read = async (path: string, pages: number) => {
      let token: string | undefined = "";
      for (; token !== undefined && pages > 0 && isCurrent(); pages--) {
        const page: Page<Summary> = await this.api.page(path, token);
        for (const summary of page.data) {
          const isErased = listing.erased.has(keyOf(summary.agentRid, summary.sessionId));
          if (isCurrent() && !isErased) this.put(summary);
        }

        token = page.nextPageToken;
      }

      return token === undefined ? "whole" : "truncated";
    };

    try {
      await read(url`/${agentId}/sessions?needsPerson=true`, Infinity);
      listing.state = await read(url`/${agentId}/sessions`, this.pages);
      if (isCurrent()) this.forget((s) => s.agentRid === agentId && !listing.seen.has(keyOf(agentId, s.sessionId)));
    } catch (thrown) {
      listing.state = asError(thrown);
    }

    listing.seen.clear();
    this.publish();
  }

  private put(summary: Summary): void {
    const key = keyOf(summary.agentRid, summary.sessionId);
    const listing = this.listings.get(summary.agentRid);
    if (listing?.state === "loading") listing.seen.add(key);
    if (!supersedes(summary, this.known.get(key))) return;
    this.known.set(key, summary);
    this.publish();
  }

  private forget(matches: (s: Summary) => boolean): void {
    for (const [key, s] of this.known) if (matches(s)) this.known.delete(key);
    this.publish();
  }

  // A timer, and not an animation frame, as the title's count matters most in a hidden tab.
  private publish(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const states = [...this.listings.values()].map(({ state }) => state);
      this.sessions.value = [...this.known.values()].sort(byUrgency);
      this.progress.value = {
        loading: states.includes("loading"),
        truncated: states.includes("truncated"),
        error: states.find((state) => typeof state !== "string"),
      };
    }, publishMs);
  }
}
