"use client";
// The entry @turnway/client/react. Every name here is a promise to users, so add few.
export type { Conversation, ConversationOptions, ConversationTurn } from "./conversation";
export { useConversation } from "./use-conversation";
export { MessageView, TurnView } from "./views";
