import type { FieldValue, TurnProps } from "../client";

/** The words that messages show. `{n}` stands for a number. */
export const messageStrings = {
  submit: "Send",
  submitted: "Sent",
  choose: "Choose…",
  yes: "Yes",
  no: "No",
  image: "Image",
  imageFailed: "The image could not be loaded",
  embed: "Embedded page",
  cards: "Cards",
  previous: "Previous",
  next: "Next",
  required: "This is required.",
  invalid: "Check this value.",
  invalidEmail: "Enter an email address, like name@example.com.",
  invalidNumber: "Enter a number, like 1200 or 3.5.",
  invalidUrl: "Enter a web address that starts with https://.",
  tooShort: "Use at least {n} characters.",
  tooLong: "Use at most {n} characters.",
  tooSmall: "Enter {n} or more.",
  tooLarge: "Enter {n} or less.",
  fileHint: "An image, PDF or text file of up to {n} MB.",
  fileTooLarge: "That file is larger than {n} MB.",
  uploading: "Uploading…",
};

export type MessageStrings = typeof messageStrings;

export const speakerStrings = {
  you: "You",
  assistant: "Assistant",
  person: "Team member",
};

export function speakerOf(turn: TurnProps, strings: typeof speakerStrings): string {
  if (turn.from === "human") return strings.you;
  return turn.handledBy ? strings.person : strings.assistant;
}

export function fill(template: string, n: number): string {
  return template.replace("{n}", String(n));
}

/** What a reader can do with messages. Without it they are read-only. */
export interface MessageActions {
  /** A button sent this text. */
  send: (text: string) => void;
  /** The form with this mid was filled in. A rejection's message is shown in the form. */
  submit: (mid: string, values: Record<string, FieldValue>) => Promise<void>;
  /** Stores a file and returns its URL. */
  upload: (file: File) => Promise<string>;
}

export interface Host {
  actions?: MessageActions;
  strings: MessageStrings;
}
