// What /interact and /watch have in common.
import type { Refusal } from "./protocol.gen";

/** A refusal or failure. `code` is the server's, or DISCONNECTED if the connection was lost. */
export class TurnwayError extends Error {
  readonly code: string;
  /** How long the server asked the client to wait, if it said. */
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
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Joins the server's URL, which may have a path, and a route. */
export function routeUrl(server: string, route: string): string {
  return server.replace(/\/+$/, "") + route;
}

const pingIntervalMs = 15_000;
const maxUnansweredPings = 2;

/** The WebSocket close codes of RFC 6455 that the client tells apart. */
export const closeCodes = { abnormal: 1006, policyViolation: 1008, messageTooBig: 1009, internalError: 1011 };

export type Reviver = Parameters<JSON["parse"]>[1];

/** A class with the standard WebSocket interface, such as that of the `ws` package. */
export type WebSocketClass = new (url: string) => { send(data: string): void; close(): void };

interface ConnectOptions<Frame> {
  frame(frame: Frame): void;
  reviver?: Reviver;
  WebSocket?: WebSocketClass;
  closed(code: number, reason: string): void;
}

/**
 * Opens a socket, sends the first frames, and returns the function that closes it without
 * calling `closed`. A peer that stops answering pings is reported as closed with 1006.
 */
export function connect<Frame>(
  server: string,
  route: string,
  first: () => object[],
  options: ConnectOptions<Frame>,
): () => void {
  const Socket: WebSocketClass | undefined = options.WebSocket ?? globalThis.WebSocket;
  if (!Socket) {
    throw new TypeError('This runtime has no WebSocket. Pass one, such as that of "ws", as the option WebSocket.');
  }

  const socket = new Socket(routeUrl(server, route).replace(/^http/, "ws")) as WebSocket;
  let unansweredPings = 0;
  const heartbeat = setInterval(() => {
    unansweredPings++;
    if (unansweredPings > maxUnansweredPings) lost(closeCodes.abnormal, "");
    else if (socket.readyState === socket.OPEN) socket.send('{"type":"ping"}');
  }, pingIntervalMs);

  function close() {
    clearInterval(heartbeat);
    socket.onopen = null;
    socket.onmessage = null;
    socket.onclose = null;
    socket.onerror = () => {}; // "ws" throws an error that has no listener, and closing early is one.
    socket.close();
  }

  function lost(code: number, reason: string) {
    close();
    options.closed(code, reason);
  }

  socket.onopen = () => first().forEach((frame) => socket.send(JSON.stringify(frame)));
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    unansweredPings = 0;
    options.frame(JSON.parse(data, options.reviver) as Frame);
  };

  socket.onclose = ({ code, reason }) => lost(code, reason);
  // Node's own WebSocket may report a failed connection with no close event.
  socket.onerror = () => lost(closeCodes.abnormal, "");
  return close;
}

/**
 * Waits as long as the server asked, plus a delay that doubles with each failure, up to 10 s. An abort
 * ends the wait. So does coming back online, unless the server asked for the wait.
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

    const delayMs = Math.min(10_000, 250 * 2 ** failures);
    const jitter = 0.5 + Math.random() / 2;
    const timer = setTimeout(done, askedSeconds * 1000 + delayMs * jitter);
    page?.addEventListener("online", done);
    signal?.addEventListener("abort", done);
  });
}
