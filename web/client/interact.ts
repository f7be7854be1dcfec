import { Snapshot } from "./patch";
import type {
  ActionFrame,
  ChunkFrame,
  ChunkPatchFrame,
  DebugFrame,
  ErrorFrame,
  HistoryFrame,
  MetadataFrame,
  RequestFrame,
  TurnProps,
} from "./protocol.gen";
import { backOff, closeCodes, connect, randomId, TurnwayError, type WebSocketClass } from "./socket";
import type { Action, Debug, Metadata } from "./types";

/** A visitor's convoId is the secret that guards the chat: make it with randomId. */
export type InteractRequest = RequestFrame;

export interface InteractOptions {
  /** The server has stored the message. Called again after each retry. */
  onHistory?(turns: TurnProps[], seq: number): void;
  /** The bot's whole turn so far, whether it came as a snapshot, a patch or Markdown. */
  onTurn?(turn: TurnProps, turnId: string): void;
  onAction?(action: Action): void;
  onDebug?(debug: Debug): void;
  /** An attempt failed, and another follows. */
  onRetry?(error: TurnwayError): void;
  /** How many failures in a row are retried. The default is 8, which takes about half a minute. */
  retries?: number;
  /** Stops listening. The turn goes on: to stop it, send `@cancel:`. */
  signal?: AbortSignal;
  /** For a runtime that has no global WebSocket, such as Node 20. */
  WebSocket?: WebSocketClass;
}

type Frame = HistoryFrame | ChunkFrame | ChunkPatchFrame | ActionFrame | DebugFrame | MetadataFrame | ErrorFrame;

/** A limit that lifts later than this, such as a day's budget, is not waited for. */
const longestWaitSeconds = 60;
const defaultRetries = 8;

/**
 * Runs one turn and resolves when it is stored. Retries keep the request's mid, so the message is
 * stored and answered once. Rejects with a TurnwayError, or an AbortError.
 */
export async function interact(
  server: string,
  request: InteractRequest,
  options: InteractOptions = {},
): Promise<Metadata> {
  const keyed = { patches: true, ...request, actionMetadata: request.actionMetadata ?? { mid: randomId() } };
  let failures = 0;
  for (;;) {
    options.signal?.throwIfAborted();
    try {
      return await attempt(server, keyed, options, () => (failures = 0));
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

function attempt(
  server: string,
  request: InteractRequest,
  options: InteractOptions,
  onProgress: () => void,
): Promise<Metadata> {
  return new Promise((resolve, reject) => {
    const snapshot = new Snapshot();
    let plain = { turnId: "", text: "" };

    const end = (outcome: Metadata | Error) => {
      close();
      options.signal?.removeEventListener("abort", aborted);
      if (outcome instanceof Error) reject(outcome);
      else resolve(outcome);
    };

    const aborted = () => end(new DOMException("The turn is no longer followed.", "AbortError"));
    const show = (turn: TurnProps, turnId: string) => {
      onProgress();
      options.onTurn?.(turn, turnId);
    };

    const close = connect<Frame>(server, "/interact", () => [request], {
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
      closed: (code, reason) => end(closeError(code, reason)),
    });
    options.signal?.addEventListener("abort", aborted);
  });
}

/** The error for a socket that closed before its last frame. */
function closeError(code: number, reason: string): TurnwayError {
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

function plainTurn(turnId: string, message: string): TurnProps {
  const ts = Math.floor(Date.now() / 1000);
  return {
    from: "bot",
    ts,
    messages: [{ from: "bot", type: "text", ts, mid: `${turnId}-0`, item: { type: "text", payload: { message } } }],
  };
}
