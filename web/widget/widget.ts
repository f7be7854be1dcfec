import { Chat } from "../chat/chat";
import { Stored } from "../chat/storage";
import { subjectOf } from "../chat/subject";
import { randomId, type Json, type TurnProps } from "../client";
import { Identity } from "./identity";
import { warn, type Settings } from "./settings";
import { speak } from "./speech";

/** A chat this recent is followed even while the panel is closed, as a person may yet answer it. */
const recentMs = 24 * 60 * 60 * 1000;
const announcementMs = 4000;

type Visitor = Pick<Chat["address"], "token" | "details">;

interface CurrentChat {
  convoId: string;
  activeAt: number;
  epoch?: string;
}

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
  /** The panel is drawn anew when this changes, which drops its draft and its half-filled forms. */
  signOuts = 0;
  /** What a screen reader is yet to say. */
  announcements: { id: string; text: string }[] = [];

  readonly #host: Host;
  readonly #identity: Identity;
  readonly #wasOpen: Stored<boolean>;
  /** Shared by this visitor's tabs. */
  #current!: Stored<CurrentChat>;

  constructor(settings: Settings, host: Host) {
    this.settings = settings;
    this.#host = host;
    this.#identity = new Identity(settings.server, settings.agentId, () => this.#followSignOut());
    this.#wasOpen = new Stored("sessionStorage", settings.server, settings.agentId, "open");
    this.isOpen = this.#wasOpen.get() ?? settings.open;

    const token = this.#pageToken();
    if (token) this.#identity.signIn(subjectOf(token));
    this.#identity.catchUp();
    this.chat = this.#chatOf(token);
    addEventListener("storage", ({ key }) => {
      if (key !== this.#current.key) return;
      if (this.#readCurrent()?.convoId === this.chat.address.convoId) this.connectIfNeeded();
      else this.#switchChat();
    });
  }

  /** Connects if there is a reason to. A visitor who never opens the chat costs the server nothing. */
  connectIfNeeded() {
    this.#followSignOut();
    const activeAt = this.#readCurrent()?.activeAt ?? 0;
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
    if (this.#followSignOut()) return; // it was written for the customer who has left
    this.#markActive();
    this.chat.send(text.trim(), images);
  }

  identify(token: string | undefined, details?: Record<string, Json>) {
    this.#followSignOut();
    if (token) this.#identity.signIn(subjectOf(token));
    else if (this.#identity.isSignedIn) this.#identity.signOut();

    if (this.#identity.catchUp()) this.#forgetCustomer({ token, details });
    else if (token === this.chat.address.token) this.chat.address.details = details;
    else this.#switchChat({ token, details });
  }

  reset() {
    this.#followSignOut();
    this.#current.set({ convoId: randomId(), activeAt: 0, epoch: this.#identity.epoch });
    this.#switchChat();
  }

  /** The script tag's token. The Back button can load an old copy of a page, whose customer has since signed out. */
  #pageToken(): string | undefined {
    const { token } = this.settings;
    const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    const mayBeOld = navigation?.type === "back_forward" && this.#identity.epoch !== "";
    if (token && mayBeOld && subjectOf(token) !== this.#identity.subject) return undefined;
    return token;
  }

  /** Returns whether another tab has signed out since the last call. If so, this one is now anonymous. */
  #followSignOut(): boolean {
    const hasSignedOut = this.#identity.catchUp();
    if (hasSignedOut) this.#forgetCustomer({});
    return hasSignedOut;
  }

  #forgetCustomer({ token, details }: Visitor) {
    this.chat.close();
    this.signOuts++;
    this.#current = this.#currentOf(token);
    this.chat = this.#chatOf(token, details);
    this.unread = 0;
    this.announcements = [];
    this.#wasOpen.set(this.isOpen);
    this.connectIfNeeded();
  }

  #switchChat({ token, details }: Visitor = this.chat.address) {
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

  #currentOf(token?: string): Stored<CurrentChat> {
    const { server, agentId } = this.settings;
    return new Stored("localStorage", server, agentId, subjectOf(token));
  }

  #chatOf(token?: string, details?: Record<string, Json>): Chat {
    const { server, agentId } = this.settings;
    const subject = subjectOf(token);
    const current = this.#currentOf(token);
    if (current.key !== this.#current?.key) this.#current = current;
    // A token guards a signed visitor's chat, so its id can be the same on each of their devices.
    const convoId = this.#readCurrent()?.convoId ?? (subject ? "main" : randomId());

    const address = { server, agentId, convoId, token, subject, details };
    return new Chat(address, {
      checkIdentity: () => this.#followSignOut(),
      changed: () => this.#host.redraw(),
      replied: (turn) => this.#replied(turn),
      command: ({ name, value, callId }) => this.#host.emit("command", { name, args: value, callId }),
      failed: ({ code, message, retryAfterSeconds }) => {
        warn(`${code}: ${message}`);
        this.#host.emit("error", { code, message, retryAfterSeconds });
      },
    });
  }

  /** A tab can learn of a sign-out before the earlier chat's id is removed, so it ignores that id. */
  #readCurrent(): CurrentChat | undefined {
    const current = this.#current.get();
    return (current?.epoch ?? "") === this.#identity.epoch ? current : undefined;
  }

  #markActive() {
    this.#current.set({ convoId: this.chat.address.convoId, activeAt: Date.now(), epoch: this.#identity.epoch });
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
