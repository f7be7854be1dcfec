import { messageStrings, speakerStrings } from "../messages/host";

/** Every word that the widget shows. A site replaces any of them with `data-strings`. */
export const defaultStrings = {
  ...messageStrings,
  ...speakerStrings,
  title: "Chat with us",
  subtitle: "Automated assistant",
  open: "Open chat",
  close: "Close chat",
  unread: "Unread: {n}",
  conversation: "Conversation",
  latest: "Go to the latest message",
  newChat: "Start a new chat",
  newChatQuestion: "Start a new chat? You won't be able to come back to this one.",
  newChatYes: "Start over",
  newChatNo: "Keep this chat",
  message: "Message",
  placeholder: "Write a message…",
  send: "Send message",
  stop: "Stop the reply",
  attach: "Attach images",
  remove: "Remove",
  tooManyImages: "A message takes up to {n} images.",
  notAnImage: "That file could not be read as an image.",
  typing: "Writing a reply",
  sending: "Sending…",
  notSent: "Not sent.",
  tooLongToSend: "Not sent: it is too long.",
  overLimit: "Not sent: the chat has reached its limit for now.",
  retry: "Try again",
  connecting: "Connecting…",
  reconnecting: "Reconnecting…",
  busy: "The chat is busy. Trying again shortly…",
  slowDown: "Too many messages. Trying again shortly…",
  unavailable: "Chat isn't available right now.",
  failed: "Sorry, the reply failed.",
  personAsked: "We have asked a team member to join.",
  personHere: "A team member is here",
  awaitingReview: "Waiting for the team's approval",
  reviewQuestion: "Shall we go ahead with this?",
  confirm: "Confirm",
  reject: "Decline",
  confirmed: "Confirmed",
  rejected: "Declined",
  reviewClosed: "No longer needed",
};

export type Strings = typeof defaultStrings;

/** The refusals that have words of their own, by code. */
export const refusals: Record<string, keyof Strings> = {
  TOO_LARGE: "tooLongToSend",
  RATE_LIMITED: "overLimit",
  BUSY: "overLimit",
};
