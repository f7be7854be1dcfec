/** One session, followed live. */
import { computed, signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { watch, type Session, type SessionEvent, type TurnProps, type WatchFrame } from "../../client";
import { ApiError, asError, keepDigits, url, writeDigits, type Api, type Page } from "../api";
import { useWorkspace } from "../workspace";
import { supersedes, type Summary } from "./summary";

/** How many events of a long session are shown at first, and added on request. */
const eventsAtOnce = 500;
const publishMs = 30;

export class OpenSession {
  /** The session when it was opened. Later events are applied on top of it. */
  readonly detail = signal<Session | undefined>(undefined);
  readonly events = signal<SessionEvent[]>([]);
  readonly live = signal<{ turnId: string; turn: TurnProps } | undefined>(undefined);
  readonly error = signal<ApiError | undefined>(undefined);
  readonly path: string;

  private readonly later = computed(() => this.events.value.filter(({ seq }) => seq > (this.detail.value?.seq ?? 0)));
  private readonly answered = signal<Summary | undefined>(undefined);
  private arrived: SessionEvent[] = [];
  private stop = () => {};

  readonly reviews = computed(() =>
    this.later.value.reduce((open, { type, data }) => {
      if (type === "review_request") return [...open, data];
      if (type === "review_decision" || type === "tool_result") {
        return open.filter(({ callId }) => callId !== data.callId);
      }

      return type === "cancel" ? [] : open;
    }, this.detail.value?.pendingReviews ?? []),
  );

  /** The session's inputs, and the variables that a flow captured. */
  readonly variables = computed(() => {
    let values = { ...this.detail.value?.inputs, ...this.detail.value?.variables };
    for (const { type, data } of this.later.value) {
      if (type === "output" && data.kind === "variable") values = { ...values, [data.name]: data.value };
      else if (type === "user_message" || type === "trigger") values = { ...values, ...data.inputs };
    }

    return values;
  });

  constructor(
    private readonly api: Api,
    readonly agentId: string,
    readonly sessionId: string,
  ) {
    this.path = url`/${agentId}/sessions/${sessionId}`;
  }

  /** The newest of what the list has, what was loaded and what an action answered. */
  summary(listed: Summary | undefined): Summary | undefined {
    let newest: Summary | undefined = this.detail.value;
    for (const other of [listed, this.answered.value]) if (newest && other && supersedes(other, newest)) newest = other;
    return newest;
  }

  async open(): Promise<void> {
    this.close();
    let closed = false;
    this.stop = () => (closed = true);
    this.error.value = undefined;
    try {
      const detail = await this.api.get<Session>(this.path);
      if (closed) return;
      this.arrived = [];
      this.events.value = [];
      this.detail.value = detail;
      const subscription = {
        agentId: this.agentId,
        sessionId: this.sessionId,
        after: Math.max(0, detail.seq - eventsAtOnce),
      };
      this.stop = watch(location.origin, [subscription], {
        token: this.api.key,
        reviver: keepDigits,
        onFrame: (frame) => this.receive(frame),
      });
    } catch (thrown) {
      this.error.value = asError(thrown);
    }
  }

  close(): void {
    this.stop();
  }

  /** Posts to a route below the session, such as `/takeover`. */
  async act(route: string, body?: object): Promise<void> {
    this.answered.value = await this.api.send<Summary>("POST", this.path + route, body);
  }

  async loadEarlier(): Promise<void> {
    const first = this.events.value[0]?.seq ?? 1;
    const after = Math.max(0, first - 1 - eventsAtOnce);
    const earlier: SessionEvent[] = [];
    const reachesFirst = () => (earlier.at(-1)?.seq ?? 0) >= first - 1;
    let token: string | undefined = "";
    while (token !== undefined && !reachesFirst()) {
      const page: Page<SessionEvent> = await this.api.page(this.path + url`/events?after=${after}`, token);
      earlier.push(...page.data);
      token = page.nextPageToken;
    }

    this.events.value = [...earlier.filter(({ seq }) => seq < first), ...this.events.value];
  }

  /** The whole log, however much of it is on screen. */
  async export(): Promise<string> {
    const [detail, events] = await Promise.all([
      this.api.get<object>(this.path),
      this.api.all<object>(`${this.path}/events?after=0`),
    ]);
    const session = { ...detail, items: undefined, canEdit: undefined };
    return `${JSON.stringify({ session, events }, writeDigits, 2)}\n`;
  }

  private receive(frame: WatchFrame): void {
    if (frame.type === "error") this.error.value = new ApiError(frame.error.code, frame.error.message);
    if (frame.type === "live") this.live.value = frame;
    if (frame.type === "event") {
      if (this.arrived.length === 0) setTimeout(() => this.publish(), publishMs);
      this.arrived.push(frame.event);
    }
  }

  private publish(): void {
    this.events.value = [...this.events.value, ...this.arrived];
    this.arrived = [];
  }
}

/** Follows a session while the component is shown, from the moment that it `exists`. */
export function useOpenSession(agentId: string, sessionId: string, exists = true): OpenSession {
  const { api } = useWorkspace();
  const session = useMemo(() => new OpenSession(api.verbatim(), agentId, sessionId), [agentId, sessionId]);
  useEffect(() => {
    if (exists) void session.open();
    return () => session.close();
  }, [session, exists]);
  return session;
}
