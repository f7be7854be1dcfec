/** Asks the server what a channel sends for a turn. It answers with the code that does the sending. */
import type { TurnProps } from "../../client";
import { url, type Api } from "../api";

export interface SendOption {
  id: string;
  title: string;
  description?: string;
  /** What choosing it says. */
  message: string;
}

/** One message of the channel's own. */
export interface Send {
  kind: "text" | "image" | "buttons" | "list" | "link" | "carousel";
  text?: string;
  image?: string;
  options?: SendOption[];
  listButton?: string;
  link?: { label: string; url: string };
  cards?: Send[];
  encoding?: "GSM-7" | "UCS-2";
  segments?: number;
}

export interface Rendering {
  messages: Send[];
  /** What a typed number selects. */
  numbered?: { number: number; title: string; message: string }[];
}

/** Whether Turnway itself sends on this channel, and so knows what arrives. */
export const isRendered = (channel: string) => channel === "whatsapp" || channel === "sms";

const renderings = new WeakMap<TurnProps, Promise<Rendering>>();

/** A turn belongs to one session, and so to one channel: it is rendered once. */
export function render(api: Api, agentId: string, channel: string, turn: TurnProps): Promise<Rendering> {
  let rendering = renderings.get(turn);
  if (!rendering) {
    rendering = api.send<Rendering>("POST", url`/agents/${agentId}/render`, { channel, turn });
    rendering.catch(() => renderings.delete(turn));
    renderings.set(turn, rendering);
  }
  return rendering;
}
