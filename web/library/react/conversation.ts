// The hook's public types.
import type { Decision, FieldValue, Json, Review, TurnProps, TurnwayError } from "../../client";

export interface ConversationOptions {
  /** The server's URL, or its path on the page's own origin. */
  server: string;
  agentId: string;
  /**
   * Names the chat, and is an anonymous visitor's only secret: make it with randomId, and keep it to come back.
   * Without it, the chat lasts as long as the component.
   */
  convoId?: string;
  /** A signed visitor's token, or an API key. */
  token?: string;
  /** Merged into the session's unverified inputs with each message. */
  inputs?: Record<string, Json>;
  /** Starts an empty chat with the agent's greeting. */
  greet?: boolean;
  /** A reply from the agent or a person is finished. */
  onReply?: (turn: TurnProps) => void;
  /** A `command` tool was confirmed. */
  onCommand?: (command: { name: string; args: Json; callId?: string }) => void;
}

export interface ConversationTurn extends TurnProps {
  /** A React key. It stays the same as the status changes. */
  key: string;
  /** Only a user's message is `sending` or `refused`, and only a reply is `streaming`. */
  status: "sending" | "refused" | "streaming" | "stored";
}

export interface ConversationState {
  convoId: string;
  /** The history, then messages that are not stored yet, then the reply so far. */
  turns: ConversationTurn[];
  /** `retrying` ends by itself. `unavailable` lasts until `retry` is called or the token changes. */
  status: "loading" | "ready" | "retrying" | "unavailable";
  isReplying: boolean;
  /** The tool calls that wait for a decision. A visitor may decide those with `ownerMayConfirm`. */
  reviews: Review[];
  /** Whether a person was asked to join, or has taken over. */
  person?: "asked" | "here";
  /** The last failure. The next action or reply clears it. */
  error?: TurnwayError;
}

/** These keep their identity for as long as the chat is the same. */
export interface ConversationActions {
  /** Sends a message, with images as http(s) or data: URLs. An empty one is ignored. */
  send: (text: string, images?: string[]) => void;
  /** Answers the form that has this mid. It rejects if the server refuses the answers. */
  submit: (mid: string, values: Record<string, FieldValue>) => Promise<void>;
  /** Stores a file for a form's `file` field, and returns its URL. */
  upload: (file: File) => Promise<string>;
  decide: (callId: string, decision: Decision) => void;
  /** Stops the reply, and keeps what it has said. */
  cancel: () => void;
  /** Connects again, and sends the refused messages again. */
  retry: () => void;
  /** Drops the refused messages. */
  discard: () => void;
}

export interface Conversation extends ConversationState, ConversationActions {}
