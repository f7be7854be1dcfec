const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (c) => entities[c] ?? c);

/** Leaves entities for the browser to decode, as Markdown asks in a link's URL and title. */
const escapeValue = (value: string) => value.replace(/&(?!#?\w+;)|[<>"]/g, escapeHtml);

type Attributes = Record<string, string | null | undefined>;

export function startTag(name: string, attributes: Attributes = {}): string {
  const given = Object.entries(attributes).map(([key, value]) => (value ? ` ${key}="${escapeValue(value)}"` : ""));
  return `<${name}${given.join("")}>`;
}

export const element = (name: string, html: string, attributes?: Attributes) =>
  `${startTag(name, attributes)}${html}</${name}>`;
