import { useEffect, useInsertionEffect, useMemo, useState, useSyncExternalStore } from "react";
import { subjectOf } from "../../chat/subject";
import { randomId } from "../../client";
import type { Conversation, ConversationOptions } from "./conversation";
import { ConversationStore } from "./store";

/**
 * Holds one conversation: it loads the history, sends, and follows whatever comes later. It connects after the
 * component mounts and closes when it unmounts, which does not stop a running turn.
 */
export function useConversation(options: ConversationOptions): Conversation {
  checkOptions(options);
  const [ownConvoId] = useState(randomId);
  const { server, agentId, convoId = ownConvoId } = options;
  const subject = subjectOf(options.token);
  // An API key has no subject, so another key is another caller.
  const caller = subject || options.token;
  const store = useMemo(
    () => new ConversationStore({ server, agentId, convoId, subject }, options),
    [server, agentId, convoId, caller],
  );

  // This runs before any effect that may send, even a child's.
  useInsertionEffect(() => store.setOptions(options));
  const state = useSyncExternalStore(store.subscribe, store.getState, store.getServerState);
  useEffect(() => store.renewToken(), [store, options.token]);
  return useMemo(() => ({ ...state, ...store.actions }), [state, store]);
}

function checkOptions({ server, agentId }: ConversationOptions) {
  if (!/^(https?:\/\/[^/]|\/)/.test(server)) {
    throw new TypeError(`useConversation: server must start with https://, http:// or /, but is "${server}".`);
  }
  if (!agentId) throw new TypeError("useConversation: agentId is required.");
}
