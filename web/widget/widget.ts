import { randomId, type Json, type TurnProps } from "../client";
import { Chat } from "./chat";
import { warn, type Settings } from "./settings";
import { speak } from "./speech";
import { Stored } from "./storage";

/** A chat this recent is followed even while the panel is closed, as a person may yet answer it. */
const recentMs = 24 * 60 * 60 * 1000;
const announcementMs = 4000;

interface Host {
  redraw(): void;
  emit(name: string, detail?: object): void;
}

/** The state of the whole widget: who the visitor is, which chat is theirs, and whether it shows. */
export class Widget {
  readonly settings: Settings;
  chat: Chat;
  isOpen: boolean;
  unread = 0;
  /** What a screen reader is yet to say. */
  announcements: { id: string; text: string }[] = [];

  readonly #host: Host;
  readonly #wasOpen: Stored<boolean>;
  /** Shared by this visitor's tabs. */
  #current!: Stored<{ convoId: string; activeAt: number }>;

  constructor(settings: Settings, host: Host) {
    this.settings = settings;
    this.#host = host;
    this.#wasOpen = new Stored("sessionStorage", settings.server, settings.agentId, "open");
    this.isOpen = this.#wasOpen.get() ?? settings.open;
    this.chat = this.#chatOf(settings.token);
    addEventListener("storage", ({ key }) => {
      if (key !== this.#current.key) return;
      if (this.#current.get()?.convoId === this.chat.address.convoId) this.connectIfNeeded();
      else this.#switchChat();
    });
  }

  /** Connects if there is a reason to. A visitor who never opens the chat costs the server nothing. */
  connectIfNeeded() {
    const activeAt = this.#current.get()?.activeAt ?? 0;
    if (this.isOpen && !activeAt) this.#markActive();

    const isRecent = Date.now() - activeAt < recentMs;
    const hasUnsent = this.chat.outbox.length > 0;
    if (this.isOpen || hasUnsent || isRecent) this.chat.connect(this.isOpen);
    this.#host.redraw();
  }

  setOpen(open: boolean) {
    if (open === this.isOpen) return;
    this.isOpen = open;
    this.unread = 0;
    this.announcements = [];
    this.#wasOpen.set(open);
    this.connectIfNeeded();
    this.#host.emit(open ? "open" : "close");
  }

  send(text: string, images: string[] = []) {
    if (!text.trim() && images.length === 0) return;
    this.#markActive();
    this.chat.send(text.trim(), images);
  }

  identify(token: string | undefined, details?: Record<string, Json>) {
    if (token === this.chat.address.token) this.chat.address.details = details;
    else this.#switchChat({ token, details });
  }

  reset() {
    this.#current.set({ convoId: randomId(), activeAt: 0 });
    this.#switchChat();
  }

  #switchChat({ token, details }: Pick<Chat["address"], "token" | "details"> = this.chat.address) {
    const old = this.chat;
    old.close();
    this.chat = this.#chatOf(token, details);

    // Keeping the transcript keeps a half-filled form when a token is renewed.
    const { convoId, subject } = this.chat.address;
    const isSameChat = old.address.convoId === convoId && old.address.subject === subject;
    if (isSameChat) this.chat.transcript = old.transcript;
    else this.unread = 0;
    this.connectIfNeeded();
  }

  #chatOf(token?: string, details?: Record<string, Json>): Chat {
    const { server, agentId } = this.settings;
    const subject = token ? subjectOf(token) : "";
    const current = new Stored<{ convoId: string; activeAt: number }>("localStorage", server, agentId, subject);
    if (current.key !== this.#current?.key) this.#current = current;
    // A token guards a signed visitor's chat, so its id can be the same on each of their devices.
    const convoId = this.#current.get()?.convoId ?? (subject ? "main" : randomId());

    const address = { server, agentId, convoId, token, subject, details };
    return new Chat(address, {
      changed: () => this.#host.redraw(),
      replied: (turn) => this.#replied(turn),
      command: ({ name, value, callId }) => this.#host.emit("command", { name, args: value, callId }),
      failed: ({ code, message, retryAfterSeconds }) => {
        warn(`${code}: ${message}`);
        this.#host.emit("error", { code, message, retryAfterSeconds });
      },
    });
  }

  #markActive() {
    this.#current.set({ convoId: this.chat.address.convoId, activeAt: Date.now() });
  }

  #replied(turn: TurnProps) {
    if (!this.isOpen) this.unread++;
    const announcement = { id: randomId(), text: speak(turn, this.settings.strings) };
    this.announcements.push(announcement);
    setTimeout(() => {
      this.announcements = this.announcements.filter((other) => other !== announcement);
      this.#host.redraw();
    }, announcementMs);
    this.#host.redraw();
    this.#host.emit("message", { turn });
  }
}

/** Reads a token's `sub`, only to keep visitors' chats apart in this browser. The server verifies it. */
function subjectOf(token: string): string {
  try {
    const base64Url = token.split(".")[1] ?? "";
    const base64 = base64Url.replaceAll("-", "+").replaceAll("_", "/");
    const claims = JSON.parse(atob(base64)) as { sub?: string };
    return claims.sub ?? "";
  } catch {
    return "";
  }
}
