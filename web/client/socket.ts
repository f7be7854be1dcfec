// What /interact and /watch have in common.
import type { Refusal } from "./protocol.gen";

/** A refusal or failure. `code` is the server's, or DISCONNECTED if the connection was lost. */
export class TurnwayError extends Error {
  readonly code: string;
  /** How long the server asked to be left alone, if it said. */
  readonly retryAfterSeconds?: number;

  static from({ code, message, details }: Refusal): TurnwayError {
    return new TurnwayError(code, message, details?.retryAfterSeconds);
  }

  constructor(code: string, message: string, retryAfterSeconds?: number) {
    super(message);
    this.name = "TurnwayError";
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return ["DISCONNECTED", "RESTARTING", "BUSY", "RATE_LIMITED", "UNAVAILABLE"].includes(this.code);
  }
}

/** Returns 128 random bits in hex: enough for a visitor's convoId, or a mid. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Joins the server's URL, which may have a path, and a route. */
export function routeUrl(server: string, route: string): string {
  return server.replace(/\/+$/, "") + route;
}

const silenceMs = 15_000;

export type Reviver = Parameters<JSON["parse"]>[1];

interface Listener<Frame> {
  frame(frame: Frame): void;
  reviver?: Reviver;
  closed(code: number, reason: string): void;
}

/**
 * Opens a socket, sends the first frames, and returns the function that closes it without
 * telling the listener. A peer that stops answering pings is reported as closed with 1006.
 */
export function connect<Frame>(server: string, route: string, first: () => object[], listener: Listener<Frame>): () => void {
  const socket = new WebSocket(routeUrl(server, route).replace(/^http/, "ws"));
  let silences = 0;
  const heartbeat = setInterval(() => {
    if (++silences > 2) lost(1006, "");
    else if (socket.readyState === socket.OPEN) socket.send('{"type":"ping"}');
  }, silenceMs);

  function close() {
    clearInterval(heartbeat);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
  function lost(code: number, reason: string) {
    close();
    listener.closed(code, reason);
  }

  socket.onopen = () => first().forEach((frame) => socket.send(JSON.stringify(frame)));
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    silences = 0;
    listener.frame(JSON.parse(data, listener.reviver) as Frame);
  };
  socket.onclose = ({ code, reason }) => lost(code, reason);
  return close;
}

/**
 * Waits as long as the server asked, and a while that grows with each failure up to 10 s. An abort
 * ends the wait, and so does being back online, unless the server asked for it.
 */
export function backOff(failures: number, signal?: AbortSignal, askedSeconds = 0): Promise<void> {
  return new Promise((resolve) => {
    const page = askedSeconds === 0 && "addEventListener" in globalThis ? globalThis : undefined;
    const done = () => {
      clearTimeout(timer);
      page?.removeEventListener("online", done);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, askedSeconds * 1000 + Math.min(10_000, 250 * 2 ** failures) * (0.5 + Math.random() / 2));
    page?.addEventListener("online", done);
    signal?.addEventListener("abort", done);
  });
}
