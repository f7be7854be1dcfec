import type { Answer, Item, Message, TurnProps } from "../client";

interface UserMessage {
  mid: string;
  text: string;
  images?: string[];
}

/** The turn that history shows for a user's message. `ts` is in Unix seconds. */
export function userTurn({ mid, text, images = [] }: UserMessage, ts: number): TurnProps {
  const items = images.map((image): Item => ({ type: "visual", payload: { image } }));
  if (text) items.unshift({ type: "text", payload: { message: text } });

  const messages = items.map((item, i): Message => ({
    from: "human",
    type: item.type,
    ts,
    mid: i === 0 ? mid : `${mid}-${i}`,
    item,
  }));

  return { from: "human", ts, messages };
}

/** A form or an input as it shows once it is answered. Any other message is returned as it is. */
export function markSubmitted(message: Message, submittedData: Answer[]): Message {
  const { item } = message;
  if (item.type === "form") {
    const payload = { ...item.payload, isSubmitted: true, submittedData };
    return { ...message, item: { ...item, payload } };
  }
  if (item.type === "input") {
    const payload = { ...item.payload, isSubmitted: true, submittedValue: submittedData[0]?.value };
    return { ...message, item: { ...item, payload } };
  }

  return message;
}
