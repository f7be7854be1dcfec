import { removeStoredUnder, Stored } from "../chat/storage";
import { randomId } from "../client";

interface SignIns {
  /** Changes at each sign-out, so a tab that slept through one can tell. It is "" before the first. */
  epoch: string;
  /** Who is signed in, by agent. */
  subjects: Record<string, string>;
}

interface Seen {
  epoch: string;
  subject?: string;
}

/** Who is signed in to one server's agents in this browser. It carries a sign-out to every tab. */
export class Identity {
  readonly #server: string;
  readonly #agentId: string;
  #shared: Stored<SignIns>;
  /** What this page last knew. */
  #seen: Seen;
  /** A copy of `#seen` for the tab's next page. */
  readonly #seenByTab: Stored<Seen>;
  /** Reaches the open tabs where storage is refused or full. */
  readonly #channel: BroadcastChannel;

  /** `onMaybeSignedOut` is called whenever another tab may have signed out. */
  constructor(server: string, agentId: string, onMaybeSignedOut: () => void) {
    this.#server = server;
    this.#agentId = agentId;
    this.#shared = new Stored("localStorage", server);
    this.#seenByTab = new Stored("sessionStorage", server);
    this.#seen = this.#seenByTab.get() ?? { epoch: "" };
    this.catchUp();

    this.#channel = new BroadcastChannel(this.#shared.key);
    this.#channel.onmessage = ({ data }: MessageEvent<SignIns>) => {
      this.#shared.set(data);
      onMaybeSignedOut();
    };
    addEventListener("storage", ({ key }) => {
      // What another tab has stored replaces what this one could not store.
      if (key === this.#shared.key) this.#shared = new Stored("localStorage", server);
      onMaybeSignedOut();
    });

    // A page that was frozen, or in the back/forward cache, may have missed the storage event.
    for (const type of ["pageshow", "resume", "visibilitychange"]) {
      addEventListener(type, onMaybeSignedOut, { capture: true });
    }
  }

  /** Whether someone has signed in, in any tab, since the last sign-out. */
  get isSignedIn(): boolean {
    return Object.keys(this.#read().subjects).length > 0;
  }

  /** The epoch as of the last `catchUp`. */
  get epoch(): string {
    return this.#seen.epoch;
  }

  /** Who is signed in to this agent. */
  get subject(): string | undefined {
    return new Map(Object.entries(this.#read().subjects)).get(this.#agentId);
  }

  /** Signs out whoever else is signed in. */
  signIn(subject: string) {
    if (subject === this.subject) return;
    if (this.subject !== undefined) this.signOut();
    const { epoch, subjects } = this.#read();
    this.#write({ epoch, subjects: { ...subjects, [this.#agentId]: subject } });
  }

  /** Removes what the tabs share. Each tab, this one too, removes its own values in `catchUp`. */
  signOut() {
    const nobody = { epoch: randomId(), subjects: {} };
    // First, so that a tab which sees its chat removed already knows why.
    const isStored = this.#shared.set(nobody);
    removeStoredUnder("localStorage", this.#server);
    if (!isStored) this.#write(nobody);
  }

  /** Returns whether there was a sign-out since the last call. If so, it clears this tab's storage. */
  catchUp(): boolean {
    const before = this.#seen;
    const now = { epoch: this.#read().epoch, subject: this.subject };
    if (now.epoch === before.epoch && now.subject === before.subject) return false;

    // A subject also goes, without a new epoch, when the page clears localStorage.
    const hasSignedOut = now.epoch !== before.epoch || before.subject !== undefined;
    if (hasSignedOut) removeStoredUnder("sessionStorage", this.#server);
    this.#seen = now;
    this.#seenByTab.set(now);
    return hasSignedOut;
  }

  #read(): SignIns {
    return this.#shared.get() ?? { epoch: "", subjects: {} };
  }

  #write(signIns: SignIns) {
    const isStored = this.#shared.set(signIns);
    if (!isStored) this.#channel.postMessage(signIns);
  }
}
