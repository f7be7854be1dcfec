import type { Item, TurnProps } from "../client";

/** The turn that history shows for a user's message. `ts` is in Unix seconds. */
export function userTurn({ mid, text, images = [] }: { mid: string; text: string; images?: string[] }, ts: number): TurnProps {
  const items = images.map((image): Item => ({ type: "visual", payload: { image } }));
  if (text) items.unshift({ type: "text", payload: { message: text } });
  return { from: "human", ts, messages: items.map((item, i) => ({ from: "human", type: item.type, ts, mid: i ? `${mid}-${i}` : mid, item })) };
}
