import { Snapshot } from "./patch";
import type {
  ErasedFrame,
  ErrorFrame,
  EventFrame,
  LiveFrame,
  LivePatchFrame,
  PongFrame,
  SessionFrame,
  Subscribe,
  SubscribedFrame,
} from "./protocol.gen";
import { backOff, connect, TurnwayError, type Reviver, type WebSocketClass } from "./socket";

/** A visitor gives their convoId as sessionId. A user may leave it out, to follow every session of the agent. */
export type Subscription = Pick<Subscribe, "agentId" | "sessionId" | "after" | "summariesOnly">;

export type WatchFrame = SubscribedFrame | EventFrame | LiveFrame | ErasedFrame | SessionFrame | ErrorFrame;

export interface WatchOptions {
  /** An API key, or a visitor's signed token. */
  token?: string;
  /** Patches arrive as whole `live` frames. An `error` frame ends its subscription. */
  onFrame(frame: WatchFrame): void;
  onStatus?(status: "connected" | "reconnecting"): void;
  /** Given to JSON.parse for each frame: a tool's result may hold a number that JavaScript would round. */
  reviver?: Reviver;
  /** For a runtime that has no global WebSocket, such as Node 20. */
  WebSocket?: WebSocketClass;
}

/**
 * Follows the subscriptions, which must not overlap, on one socket until the returned function is
 * called. It reconnects, and resumes each session where it left off, so every event arrives once.
 * An agent-wide subscription cannot resume: list the sessions again at each `subscribed`.
 */
export function watch(server: string, subscriptions: Subscription[], options: WatchOptions): () => void {
  const active = new Map(subscriptions.map((subscription) => [keyOf(subscription), { ...subscription }]));
  const snapshots = new Map<string, Snapshot>();
  const stopped = new AbortController();
  let failures = 0;
  let close = open();

  function open() {
    const subscribe = () =>
      [...active.values()].map((s) => ({ type: "subscribe", ...s, token: options.token, patches: true }));

    return connect(server, "/watch", subscribe, {
      frame: receive,
      reviver: options.reviver,
      WebSocket: options.WebSocket,
      closed: () => void reconnect(),
    });
  }

  async function reconnect(afterSeconds?: number) {
    close();
    snapshots.clear();
    options.onStatus?.("reconnecting");
    failures++;
    await backOff(failures, stopped.signal, afterSeconds);
    if (!stopped.signal.aborted) close = open();
  }

  function stop() {
    stopped.abort();
    close();
  }

  function receive(frame: WatchFrame | (LivePatchFrame & Pick<LiveFrame, "sessionId">) | PongFrame) {
    if (frame.type === "pong") return;
    const key = frame.type === "session" ? "" : keyOf(frame);
    const subscription = active.get(key);
    switch (frame.type) {
      case "patch": {
        const snapshot = snapshots.get(key) ?? new Snapshot();
        snapshots.set(key, snapshot);
        const { agentId, sessionId, turnId } = frame;
        return options.onFrame({ type: "live", agentId, sessionId, turnId, turn: snapshot.apply(frame) });
      }
      case "subscribed":
        failures = 0;
        if (subscription?.sessionId) subscription.after ??= frame.seq;
        options.onStatus?.("connected");
        break;
      case "event":
        if (subscription) subscription.after = frame.event.seq;
        break;
      case "erased":
        snapshots.delete(key);
        break;
      case "error": {
        const error = TurnwayError.from(frame.error);
        if (error.retryable || error.code === "INTERNAL") return void reconnect(error.retryAfterSeconds);
        active.delete(key);
        if (active.size === 0 || !frame.agentId) stop();
      }
    }

    options.onFrame(frame);
  }

  return stop;
}

function keyOf({ agentId, sessionId }: { agentId?: string; sessionId?: string }): string {
  return JSON.stringify([agentId, sessionId ?? ""]);
}
