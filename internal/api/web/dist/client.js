// client/patch.ts
var Snapshot = class {
  #bytes = new Uint8Array();
  overwrite(json) {
    return this.apply({ head: 0, tail: 0, insert: json });
  }
  apply({ head, tail, insert }) {
    const last = this.#bytes;
    const middle = new TextEncoder().encode(insert);
    const next = new Uint8Array(head + middle.length + tail);
    next.set(last.subarray(0, head));
    next.set(middle, head);
    next.set(last.subarray(last.length - tail), head + middle.length);
    this.#bytes = next;
    return JSON.parse(new TextDecoder().decode(next));
  }
};

// client/socket.ts
var TurnwayError = class _TurnwayError extends Error {
  code;
  /** How long the server asked the client to wait, if it said. */
  retryAfterSeconds;
  static from({ code, message, details }) {
    return new _TurnwayError(code, message, details?.retryAfterSeconds);
  }
  constructor(code, message, retryAfterSeconds) {
    super(message);
    this.name = "TurnwayError";
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }
  /** Whether the same request may succeed later. */
  get retryable() {
    return ["DISCONNECTED", "RESTARTING", "BUSY", "RATE_LIMITED", "UNAVAILABLE"].includes(this.code);
  }
};
function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
function routeUrl(server, route) {
  return server.replace(/\/+$/, "") + route;
}
var pingIntervalMs = 15e3;
var maxUnansweredPings = 2;
var closeCodes = { abnormal: 1006, policyViolation: 1008, messageTooBig: 1009, internalError: 1011 };
function connect(server, route, first, options) {
  const Socket = options.WebSocket ?? globalThis.WebSocket;
  if (!Socket) {
    throw new TypeError('This runtime has no WebSocket. Pass one, such as that of "ws", as the option WebSocket.');
  }
  const socket = new Socket(routeUrl(server, route).replace(/^http/, "ws"));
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
    socket.onerror = () => {
    };
    socket.close();
  }
  function lost(code, reason) {
    close();
    options.closed(code, reason);
  }
  socket.onopen = () => first().forEach((frame) => socket.send(JSON.stringify(frame)));
  socket.onmessage = ({ data }) => {
    unansweredPings = 0;
    options.frame(JSON.parse(data, options.reviver));
  };
  socket.onclose = ({ code, reason }) => lost(code, reason);
  socket.onerror = () => lost(closeCodes.abnormal, "");
  return close;
}
function backOff(failures, signal, askedSeconds = 0) {
  return new Promise((resolve) => {
    const page = askedSeconds === 0 && "addEventListener" in globalThis ? globalThis : void 0;
    const done = () => {
      clearTimeout(timer);
      page?.removeEventListener("online", done);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const delayMs = Math.min(1e4, 250 * 2 ** failures);
    const jitter = 0.5 + Math.random() / 2;
    const timer = setTimeout(done, askedSeconds * 1e3 + delayMs * jitter);
    page?.addEventListener("online", done);
    signal?.addEventListener("abort", done);
  });
}

// client/interact.ts
var longestWaitSeconds = 60;
var defaultRetries = 8;
async function interact(server, request, options = {}) {
  const keyed = { patches: true, ...request, actionMetadata: request.actionMetadata ?? { mid: randomId() } };
  let failures = 0;
  for (; ; ) {
    options.signal?.throwIfAborted();
    try {
      return await attempt(server, keyed, options, () => failures = 0);
    } catch (error) {
      if (!(error instanceof TurnwayError) || !error.retryable) throw error;
      const isOutOfRetries = failures >= (options.retries ?? defaultRetries);
      const waitIsTooLong = (error.retryAfterSeconds ?? 0) > longestWaitSeconds;
      if (isOutOfRetries || waitIsTooLong) throw error;
      options.onRetry?.(error);
      failures++;
      await backOff(failures, options.signal, error.retryAfterSeconds);
    }
  }
}
function attempt(server, request, options, onProgress) {
  return new Promise((resolve, reject) => {
    const snapshot = new Snapshot();
    let plain = { turnId: "", text: "" };
    const end = (outcome) => {
      close();
      options.signal?.removeEventListener("abort", aborted);
      if (outcome instanceof Error) reject(outcome);
      else resolve(outcome);
    };
    const aborted = () => end(new DOMException("The turn is no longer followed.", "AbortError"));
    const show = (turn, turnId) => {
      onProgress();
      options.onTurn?.(turn, turnId);
    };
    const close = connect(server, "/interact", () => [request], {
      WebSocket: options.WebSocket,
      frame(frame) {
        switch (frame.type) {
          case "sync_chat_history":
            return options.onHistory?.(frame.turns, frame.seq);
          case "patch":
            return show(snapshot.apply(frame), frame.turnId);
          case "chunk":
            if (frame.ui_engine) return show(snapshot.overwrite(frame.chunk), frame.turnId);
            if (plain.turnId !== frame.turnId) plain = { turnId: frame.turnId, text: "" };
            plain.text += frame.chunk;
            return show(plainTurn(plain.turnId, plain.text), frame.turnId);
          case "action":
            return options.onAction?.(frame.action);
          case "debug":
            return options.onDebug?.(frame.debug);
          case "metadata":
            return end(frame.metadata);
          case "error":
            return end(TurnwayError.from(frame.error));
        }
      },
      closed: (code, reason) => end(closeError(code, reason))
    });
    options.signal?.addEventListener("abort", aborted);
  });
}
function closeError(code, reason) {
  switch (code) {
    case closeCodes.messageTooBig:
      return new TurnwayError("TOO_LARGE", "The request is over the server's size limit.");
    case closeCodes.policyViolation:
    case closeCodes.internalError:
      return new TurnwayError(reason || "INTERNAL", "The server ended the turn.");
    default:
      return new TurnwayError("DISCONNECTED", "The connection to the server was lost.");
  }
}
function plainTurn(turnId, message) {
  const ts = Math.floor(Date.now() / 1e3);
  return {
    from: "bot",
    ts,
    messages: [{ from: "bot", type: "text", ts, mid: `${turnId}-0`, item: { type: "text", payload: { message } } }]
  };
}

// client/upload.ts
async function upload(server, session, file, signal) {
  const query = new URLSearchParams({ agentId: session.agentId, name: file.name });
  const headers = new Headers({ "Turnway-Convo-Id": encodeURIComponent(session.convoId) });
  if (session.token) headers.set("Authorization", `Bearer ${session.token}`);
  const address = routeUrl(server, `/uploads?${query}`);
  const response = await fetch(address, { method: "POST", headers, body: file, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new TurnwayError("DISCONNECTED", "The server could not be reached.");
  });
  if (response.ok) return await response.json();
  const { error } = await response.json().catch(() => ({}));
  throw TurnwayError.from(error ?? { code: "UNAVAILABLE", message: `The server answered ${response.status}.` });
}

// client/watch.ts
function watch(server, subscriptions, options) {
  const active = new Map(subscriptions.map((subscription) => [keyOf(subscription), { ...subscription }]));
  const snapshots = /* @__PURE__ */ new Map();
  const stopped = new AbortController();
  let failures = 0;
  let close = open();
  function open() {
    const subscribe = () => [...active.values()].map((s) => ({ type: "subscribe", ...s, token: options.token, patches: true }));
    return connect(server, "/watch", subscribe, {
      frame: receive,
      reviver: options.reviver,
      WebSocket: options.WebSocket,
      closed: () => void reconnect()
    });
  }
  async function reconnect(afterSeconds) {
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
  function receive(frame) {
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
function keyOf({ agentId, sessionId }) {
  return JSON.stringify([agentId, sessionId ?? ""]);
}
export {
  TurnwayError,
  interact,
  randomId,
  upload,
  watch
};
