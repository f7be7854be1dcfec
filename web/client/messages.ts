// What a turn is made of.

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export interface Button {
  name: string;
  request: { type: "text"; payload: { message: string } } | { type: "open_url"; payload: { url: string } };
}

export interface Card {
  title: string;
  imageUrl?: string;
  description?: { text: string };
  buttons?: Button[];
}

export type FieldType =
  | "text" | "email" | "password" | "number" | "tel" | "url" | "textarea"
  | "select" | "checkbox" | "radio" | "date" | "time" | "datetime-local" | "file";

export type FieldValue = string | number | boolean | string[];

export interface Field {
  id: string;
  type: FieldType;
  label: string;
  placeholder?: string;
  required?: boolean;
  defaultValue?: string | number | boolean;
  options?: { value: string; label: string }[];
  validation?: { minLength?: number; maxLength?: number; min?: number; max?: number; pattern?: string; errorMessage?: string };
}

export interface Answer {
  field_id: string;
  value: FieldValue;
}

export interface Form {
  title?: string;
  description?: string;
  fields: Field[];
  submitButton?: { label?: string; style?: "primary" | "secondary" | "success" | "warning" | "danger" };
  onSubmit: { type: "submit_form"; message?: string };
  isSubmitted?: boolean;
  submittedData?: Answer[];
}

export interface Input {
  field: Field;
  submitOnEnter?: boolean;
  onSubmit: { type: "submit_input"; message?: string };
  isSubmitted?: boolean;
  submittedValue?: FieldValue;
}

export type Item =
  | { type: "text"; payload: { message: string } }
  | { type: "choice"; payload: { buttons: Button[] } }
  | { type: "visual"; payload: { image: string } }
  | { type: "cardV2"; payload: Card }
  | { type: "carousel"; payload: { cards: Card[] } }
  | { type: "iFrame"; payload: { layout: "vertical" | "horizontal"; url: string } }
  | { type: "form"; payload: Form }
  | { type: "input"; payload: Input };

export interface Message {
  from: "bot" | "human";
  type: Item["type"];
  /** Unix seconds. */
  ts: number;
  /** The same in every snapshot and in history. */
  mid: string;
  item: Item;
}

/** One party's turn. The text of a "human" turn is literal; a "bot" turn's is Markdown. */
export interface TurnProps {
  from: "bot" | "human";
  ts: number;
  modelId?: string;
  /** Set on the reply of a person who has taken the chat over. */
  handledBy?: "human";
  messages: Message[];
}
