// UI messages for the tests of each renderer.
import type { Button, Card, Field, Item } from "../client";
import type { Listening } from "./loopback";
import { text } from "./site";

export const button = (name: string): Button => ({
  name,
  request: { type: "text", payload: { message: `I choose ${name}` } },
});
export const form = (fields: Field[], message?: string): Item => ({
  type: "form",
  payload: {
    title: "Return an item",
    description: "We answer within a day.",
    fields,
    onSubmit: { type: "submit_form", message },
  },
});
export const options = [
  { value: "s", label: "Small" },
  { value: "l", label: "Large" },
];

export function everyType(site: Listening): Item[] {
  const card = (title: string, image: string): Card => ({
    title,
    imageUrl: `${site.url}/${image}.png`,
    description: { text: "**$79** · light and tough" },
    buttons: [button(title), { name: "View", request: { type: "open_url", payload: { url: `${site.url}/${image}` } } }],
  });

  return [
    text(
      `Our **range**, in [full](${site.url}/range):\n\n- tents\n- \`packs\`\n\n| Size | Litres |\n|-|-|\n| Small | 22 |`,
    ),
    { type: "cardV2", payload: card("Hollow Tent", "tent") },
    {
      type: "carousel",
      payload: { cards: [card("Daypack", "daypack"), card("Lantern", "lantern"), card("Boots", "boots")] },
    },
    { type: "visual", payload: { image: `${site.url}/mug.png` } },
    { type: "iFrame", payload: { layout: "vertical", url: `https://127.0.0.1:${site.port}/video` } },
    form([
      { id: "name", type: "text", label: "Name", required: true },
      { id: "size", type: "radio", label: "Size", options },
    ]),
    {
      type: "input",
      payload: { field: { id: "code", type: "text", label: "Discount code" }, onSubmit: { type: "submit_input" } },
    },
    { type: "choice", payload: { buttons: [button("Tents"), button("Packs")] } },
  ];
}
