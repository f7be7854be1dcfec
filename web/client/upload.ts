import type { Refusal, Upload } from "./protocol.gen";
import { routeUrl, TurnwayError } from "./socket";

/** Stores a file for a session that exists. Its URL is the value of a `file` field. */
export async function upload(
  server: string,
  session: { agentId: string; convoId: string; token?: string },
  file: File,
  signal?: AbortSignal,
): Promise<Upload> {
  const query = new URLSearchParams({ agentId: session.agentId, name: file.name });
  // The convoId is a visitor's secret, so it stays out of the URL, which proxies log.
  const headers = new Headers({ "Turnway-Convo-Id": encodeURIComponent(session.convoId) });
  if (session.token) headers.set("Authorization", `Bearer ${session.token}`);

  const address = routeUrl(server, `/uploads?${query}`);
  const response = await fetch(address, { method: "POST", headers, body: file, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new TurnwayError("DISCONNECTED", "The server could not be reached.");
  });
  if (response.ok) return (await response.json()) as Upload;
  const { error } = (await response.json().catch(() => ({}))) as { error?: Refusal };
  throw TurnwayError.from(error ?? { code: "UNAVAILABLE", message: `The server answered ${response.status}.` });
}
