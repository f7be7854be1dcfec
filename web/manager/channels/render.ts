/** Asks the server what a channel sends for a turn. It answers with the code that does the sending. */
import type { Rendered, TurnProps } from "../../client";
import { url, type Api } from "../api";

/** Whether Turnway itself sends on this channel, and so knows what arrives. */
export const isRendered = (channel: string) => channel === "whatsapp" || channel === "sms";

const renderings = new WeakMap<TurnProps, Promise<Rendered>>();

/** A turn belongs to one session, and so to one channel: it is rendered once. */
export function render(api: Api, agentId: string, channel: string, turn: TurnProps): Promise<Rendered> {
  let rendering = renderings.get(turn);
  if (!rendering) {
    rendering = api.send<Rendered>("POST", url`/agents/${agentId}/render`, { channel, turn });
    rendering.catch(() => renderings.delete(turn));
    renderings.set(turn, rendering);
  }

  return rendering;
}
