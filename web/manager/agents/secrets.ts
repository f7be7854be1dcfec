/** What the editor knows of secrets: how the server hides them, and how the config file names them. */

/** Stands for a stored secret. Sent back as it is, it keeps that secret. */
export const mask = "********";

/** The distinct `${NAME}` in a text. The server never expands them in what it is sent. */
export function environmentReferences(text: string): string[] {
  return [...new Set(text.match(/\$\{[A-Za-z_]\w*(:-[^}\n]*)?\}/g))];
}

export function notExpanded(reference: string): string {
  return `${reference} is not filled from the server’s environment. Only the config file does that, so enter the value itself.`;
}
