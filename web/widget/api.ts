import type { Json } from "../client";

/** What the page can ask of the widget. */
export interface TurnwayApi {
  open(): void;
  close(): void;
  /** Opens the panel and sends text as the visitor. */
  send(text: string): void;
  /** Switches to the chat of a signed visitor. Null signs them out, and clears their data in every tab. */
  identify(token: string | null, details?: Record<string, Json>): void;
  /** Leaves the current chat for a new one. */
  reset(): void;
}

declare global {
  interface Window {
    Turnway?: TurnwayApi;
  }
}
