// Names for the parts of the generated types that the schemas leave unnamed.
import type {
  ActionFrame,
  Buttons,
  DebugFrame,
  Field,
  FieldValues,
  MetadataFrame,
  SessionEvent,
  TurnProps,
} from "./protocol.gen";

export type Action = ActionFrame["action"];
export type Answer = FieldValues[number];
export type Button = Buttons[number];
export type Debug = DebugFrame["debug"];
export type FieldType = Field["type"];
export type Message = TurnProps["messages"][number];
export type Metadata = MetadataFrame["metadata"];

/** The data of each event, by its type. Later releases add types: skip those that you don't know. */
export type EventData = { [Event in SessionEvent as Event["type"]]: Event["data"] };

/** What the controls of a form produce. The protocol itself takes any JSON. */
export type FieldValue = string | number | boolean | string[];
