import { Chat, type Address } from "../../chat/chat";
import { keyOf } from "../../chat/transcript";
import type { TurnProps, TurnwayError } from "../../client";
import { userTurn } from "../../messages/turns";
import type { ConversationActions, ConversationOptions, ConversationState, ConversationTurn } from "./conversation";

type Identity = Pick<Address, "server" | "agentId" | "convoId" | "subject">;

/** Presents a Chat as an external store for React. It opens nothing until it has a subscriber or an action. */
export class ConversationStore {
  readonly #identity: Identity;
  readonly #initial: ConversationState;
  /** Keeps a stored turn the same object, so that React can skip it. */
  readonly #storedTurns = new WeakMap<TurnProps, ConversationTurn>();
  #options: ConversationOptions;
  #state: ConversationState;
  #chat?: Chat;
  #error?: TurnwayError;
  #notify?: () => void;
  #isClosed = false;
  #hasLoaded = false;

  constructor(identity: Identity, options: ConversationOptions) {
    this.#identity = identity;
    this.#options = options;
    this.#initial = { convoId: identity.convoId, turns: [], status: "loading", isReplying: false, reviews: [] };
    this.#state = this.#initial;
  }

  readonly getState = () => this.#state;
  readonly getServerState = () => this.#initial;

  /** Takes one subscriber at a time. */
  readonly subscribe = (notify: () => void) => {
    this.#notify = notify;
    if (!this.#chat || this.#isClosed) this.#open();

    return () => {
      this.#notify = undefined;
      // StrictMode subscribes again at once, and then keeps the connection.
      queueMicrotask(() => {
        if (this.#notify) return;
        this.#isClosed = true;
        this.#chat?.close();
      });
    };
  };

  readonly actions: ConversationActions = {
    send: (text, images = []) => {
      if (text.trim() || images.length > 0) this.#beginAction().send(text.trim(), images);
    },
    submit: (mid, values) => this.#beginAction().submit(mid, values),
    upload: (file) => this.#beginAction().upload(file),
    decide: (callId, decision) => this.#beginAction().decide(callId, decision),
    cancel: () => this.#beginAction().stop(),
    retry: () => {
      const chat = this.#beginAction();
      chat.connect();
      for (const message of refusedOf(chat)) chat.resend(message);
    },
    discard: () => {
      const chat = this.#beginAction();
      for (const message of refusedOf(chat)) chat.discard(message);
    },
  };

  /** Takes the options of the latest render. It never changes the state. */
  setOptions(options: ConversationOptions) {
    this.#options = options;
    if (this.#chat) this.#chat.address.details = options.inputs;
  }

  /** Reconnects if the options hold another token. */
  renewToken() {
    if (this.#chat && this.#chat.address.token !== this.#options.token) this.#open();
  }

  /** Replaces the Chat. Keeping the transcript keeps a half-filled form. */
  #open(): Chat {
    const { token, inputs, greet } = this.#options;
    const chat = new Chat(
      { ...this.#identity, token, details: inputs },
      {
        changed: () => this.#publish(),
        replied: (turn) => {
          this.#setError(undefined);
          this.#options.onReply?.(turn);
        },
        command: ({ name, value, callId }) => this.#options.onCommand?.({ name, args: value, callId }),
        failed: (error) => this.#setError(error),
      },
    );
    if (this.#chat) {
      this.#chat.close();
      chat.transcript = this.#chat.transcript;
      chat.outbox = this.#chat.outbox;
    }

    this.#chat = chat;
    this.#isClosed = false;
    this.#error = undefined;
    chat.connect(greet);
    return chat;
  }

  /** A child's effect can act before the hook's own effect has subscribed. */
  #beginAction(): Chat {
    this.#setError(undefined);
    return this.#chat ?? this.#open();
  }

  #setError(error?: TurnwayError) {
    if (error === this.#error) return;
    this.#error = error;
    this.#publish();
  }

  #publish() {
    const chat = this.#chat;
    if (!chat) return;
    const { running, reviews, person } = chat.transcript;
    this.#hasLoaded ||= chat.phase === "ready";
    this.#state = {
      convoId: this.#identity.convoId,
      turns: this.#turnsOf(chat),
      status: this.#statusOf(chat),
      isReplying: running,
      reviews: [...reviews],
      person,
      error: this.#error,
    };
    this.#notify?.();
  }

  #statusOf({ phase, retryReason }: Chat): ConversationState["status"] {
    if (retryReason) return "retrying";
    if (phase === "unavailable") return "unavailable";
    return this.#hasLoaded ? "ready" : "loading";
  }

  #turnsOf({ transcript, outbox }: Chat): ConversationTurn[] {
    const now = Math.floor(Date.now() / 1000);
    const turns = transcript.turns.map((turn) => this.#stored(turn));
    for (const message of outbox) {
      turns.push(withStatus(userTurn(message, now), message.refused ? "refused" : "sending"));
    }
    if (transcript.live) turns.push(withStatus(transcript.live, "streaming"));
    return turns.filter(({ messages }) => messages.length > 0);
  }

  #stored(turn: TurnProps): ConversationTurn {
    const stored = this.#storedTurns.get(turn) ?? withStatus(turn, "stored");
    this.#storedTurns.set(turn, stored);
    return stored;
  }
}

function withStatus(turn: TurnProps, status: ConversationTurn["status"]): ConversationTurn {
  return { ...turn, key: keyOf(turn), status };
}

function refusedOf(chat: Chat) {
  return chat.outbox.filter(({ refused }) => refused);
}
