import { interact, randomId, TurnwayError, upload, watch } from "../client";
import type { Decision, EventData, FieldValue, InteractRequest, Json, TurnProps, WatchFrame } from "../client";
import { Stored } from "./storage";
import { Transcript } from "./transcript";

/** Which chat, and as whom. */
export interface Address {
  server: string;
  agentId: string;
  convoId: string;
  token?: string;
  /** The token's `sub`, or "". */
  subject: string;
  details?: Record<string, Json>;
}

/** A message that the transcript does not show yet. */
export interface Outgoing {
  mid: string;
  text: string;
  images: string[];
  /** Set once the server has it. */
  seq?: number;
  /** The code that it was refused with. */
  refused?: string;
}

/** Why something is waiting to be tried again. Each is the name of a string. */
export type RetryReason = "reconnecting" | "busy" | "slowDown";

const retryReasons: Record<string, RetryReason> = { BUSY: "busy", RATE_LIMITED: "slowDown" };

export interface ChatListener {
  /** Called before anything is sent or shown. It closes the chat if its visitor has signed out. */
  checkIdentity?(): void;
  changed(): void;
  replied(turn: TurnProps): void;
  command(command: EventData["output"]): void;
  failed(error: TurnwayError): void;
}

/**
 * One conversation. It uses /interact only to load and send, and closes that socket as soon as the server
 * acknowledges. Everything after that, from any tab, arrives once and in order over /watch.
 */
export class Chat {
  readonly address: Address;
  transcript = new Transcript();
  outbox: Outgoing[];
  phase: "idle" | "loading" | "ready" | "unavailable" = "idle";

  readonly #listener: ChatListener;
  /** What a reload of this tab must not lose: unsent messages, and how far commands were dispatched. */
  readonly #saved: Stored<{ outbox: Outgoing[]; heard?: number }>;
  /** The last event that was handled. It is saved as `heard`. */
  #handledSeq?: number;
  readonly #closed = new AbortController();
  /** The watch and the requests that are waiting to try again, and why. */
  readonly #retrying = new Map<object, RetryReason>();
  #queue: Promise<unknown> = Promise.resolve();
  #stopWatching?: () => void;
  #wantsGreeting = false;

  constructor(address: Address, listener: ChatListener) {
    this.address = address;
    this.#listener = listener;
    this.#saved = new Stored("sessionStorage", address.server, address.agentId, address.subject, address.convoId);

    const saved = this.#saved.get();
    this.outbox = saved?.outbox ?? [];
    this.#handledSeq = saved?.heard;
  }

  get retryReason(): RetryReason | undefined {
    const reasons = [...this.#retrying.values()];
    return reasons.includes("reconnecting") ? "reconnecting" : reasons[0];
  }

  /** Loads and follows the chat, unless that is under way. With `greet`, an empty chat is started. */
  connect(greet = false) {
    this.#wantsGreeting ||= greet;
    if (this.phase === "loading" || this.#stopWatching) return;
    this.phase = "loading";
    this.#enqueue(() => this.#load()).catch((error: unknown) => this.#becomeUnavailable(error));
    for (const message of this.outbox) if (!message.refused) this.#deliver(message);
    this.#changed();
  }

  close() {
    this.#closed.abort();
    this.#stopWatching?.();
  }

  send(text: string, images: string[] = []) {
    this.connect();
    const message = { mid: randomId(), text, images };
    this.outbox.push(message);
    this.#deliver(message);
    this.#changed();
  }

  /** Sends a refused message again, under the same mid. */
  resend(message: Outgoing) {
    this.connect();
    message.refused = undefined;
    this.#deliver(message);
    this.#changed();
  }

  discard(message: Outgoing) {
    this.outbox = this.outbox.filter((other) => other !== message);
    this.#changed();
  }

  /** A form's values may hold a password, so unlike messages they are never saved. */
  async submit(mid: string, values: Record<string, FieldValue>) {
    const fields = { formSubmissionMetadata: { mid, values }, actionMetadata: { mid: `answer-${mid}` } };
    await this.#enqueue(() => this.#request(fields));
  }

  async upload(file: File): Promise<string> {
    this.#listener.checkIdentity?.();
    return (await upload(this.address.server, this.address, file, this.#closed.signal)).url;
  }

  decide(callId: string, decision: Decision) {
    this.#request({ reviewDecision: { callId, decision } }).catch((error: unknown) => this.#report(error));
  }

  /** Not retried: a late cancel could stop a later turn. */
  stop() {
    const prompt = "@cancel:The visitor pressed stop.";
    this.#request({ prompt }, 0).catch((error: unknown) => this.#report(error));
  }

  /** Keeps requests in the order they were made, through any retries. */
  #enqueue<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #load() {
    const seq = await this.#request({});
    // The fixed mid gives two tabs that open together one greeting.
    const needsGreeting = seq === 0 && this.#wantsGreeting && this.outbox.length === 0;
    if (needsGreeting) await this.#request({ prompt: "start", actionMetadata: { mid: "greeting" } });
    this.phase = "ready";
    this.#changed();
  }

  #deliver(message: Outgoing) {
    const { mid, text, images } = message;
    const visual = images.length > 0 && { messageType: "visual" as const, visualPayload: { images } };
    void this.#enqueue(async () => {
      if (!this.outbox.includes(message) || message.seq || message.refused) return;
      try {
        message.seq = await this.#request({
          prompt: text || undefined,
          literal: true,
          actionMetadata: { mid },
          ...visual,
        });
      } catch (error) {
        message.refused = this.#report(error);
      }

      this.#changed();
    });
  }

  /** Resolves with the session's seq once the server has stored the request. */
  async #request(fields: Partial<InteractRequest>, retries = Infinity): Promise<number> {
    const { server, agentId, convoId, token, details } = this.address;
    const request = new AbortController();
    const abort = () => request.abort();
    this.#listener.checkIdentity?.();
    this.#closed.signal.throwIfAborted();
    this.#closed.signal.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        const lightConvoData = { ...details, origin: "web-chat" };
        const frame = { agentId, convoId, token, lightConvoData, ...fields };
        interact(server, frame, {
          retries,
          signal: request.signal,
          onRetry: ({ code }) => this.#setRetrying(request, retryReasons[code] ?? "reconnecting"),
          onHistory: (turns, seq) => {
            if (seq > 0 && !this.#stopWatching) this.#follow(turns, seq);
            resolve(seq);
          },
        }).catch(reject);
      });
    } finally {
      abort();
      this.#closed.signal.removeEventListener("abort", abort);
      this.#setRetrying(request);
    }
  }

  #follow(history: TurnProps[], seq: number) {
    const { server, agentId, convoId, token } = this.address;
    this.transcript = this.transcript.withHistory(history, seq);
    this.phase = "ready";
    this.#handledSeq = Math.min(this.#handledSeq ?? seq, seq);
    this.#stopWatching = watch(server, [{ agentId, sessionId: convoId, after: this.#handledSeq }], {
      token,
      onFrame: (frame) => this.#receive(frame),
      onStatus: (status) => this.#setRetrying(this, status === "reconnecting" ? status : undefined),
    });
  }

  #receive(frame: WatchFrame) {
    this.#listener.checkIdentity?.();
    if (this.#closed.signal.aborted) return;

    switch (frame.type) {
      case "subscribed":
        this.transcript.subscribed(frame);
        break;
      case "live":
        this.transcript.live = frame.turn;
        return this.#listener.changed();
      case "event": {
        const { event } = frame;
        const reply = this.transcript.apply(event);
        this.#handledSeq = event.seq;
        this.#changed(); // saved first, as a command may well leave the page
        if (reply) this.#listener.replied(reply);
        if (event.type === "output" && event.data.kind === "command") this.#listener.command(event.data);
        if (event.type === "error") this.#report(new TurnwayError(event.data.code, event.data.message));
        return;
      }
      case "error":
        this.#stopWatching = undefined;
        this.#retrying.delete(this);
        if (frame.error.code !== "NOT_FOUND") return this.#becomeUnavailable(TurnwayError.from(frame.error));
        // The session was erased. If it was the agent that went, the next message finds out.
        this.transcript = new Transcript();
        this.#handledSeq = undefined;
    }

    this.#changed();
  }

  #setRetrying(source: object, reason?: RetryReason) {
    if (reason) this.#retrying.set(source, reason);
    else this.#retrying.delete(source);
    this.#changed();
  }

  #becomeUnavailable(error: unknown) {
    this.#report(error);
    this.phase = "unavailable";
    this.#changed();
  }

  /** Tells the listener of a failure, and returns its code. Closing the chat is not a failure. */
  #report(error: unknown): string | undefined {
    if (this.#closed.signal.aborted) return;
    // A browser refuses some URLs by itself, such as an http one on an https page.
    const failure = error instanceof TurnwayError ? error : new TurnwayError("INVALID_REQUEST", String(error));
    this.#listener.failed(failure);
    return failure.code;
  }

  #changed() {
    if (this.#closed.signal.aborted) return;
    const { turns, seq } = this.transcript;
    const shown = (message: Outgoing) => {
      if (message.seq !== undefined && message.seq <= seq) return true;
      return turns.some((turn) => turn.messages[0]?.mid === message.mid);
    };

    this.outbox = this.outbox.filter((message) => !shown(message));
    this.#saved.set({ outbox: this.outbox.filter((message) => !message.seq), heard: this.#handledSeq });
    this.#listener.changed();
  }
}
