import type { Card, Item, TurnProps } from "../client";
import { speakerOf } from "../messages/host";
import { markdownWords } from "../messages/markdown";
import type { Strings } from "./strings";

/** A finished turn in words, for a screen reader. */
export function speak(turn: TurnProps, strings: Strings): string {
  return `${speakerOf(turn, strings)}: ${turn.messages.map(({ item }) => wordsOf(item, strings)).join("\n")}`;
}

function wordsOf({ type, payload }: Item, strings: Strings): string {
  const card = ({ title, description }: Card) => `${title}. ${markdownWords(description?.text ?? "")}`;
  switch (type) {
    case "text":
      return markdownWords(payload.message);
    case "choice":
      return payload.buttons.map(({ name }) => name).join(", ");
    case "visual":
      return strings.image;
    case "cardV2":
      return card(payload);
    case "carousel":
      return `${strings.cards}: ${payload.cards.map(({ title }) => title).join(", ")}`;
    case "iFrame":
      return strings.embed;
    case "form":
      return [payload.title ?? [], payload.fields.map(({ label }) => label)].flat().join(", ");
    case "input":
      return payload.field.label;
  }
}
