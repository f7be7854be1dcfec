// A scripted remote agent that speaks the AI SDK's UI message stream, on loopback.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { createUIMessageStream, pipeUIMessageStreamToResponse, type UIMessage, type UIMessageChunk } from "ai";
import { listen } from "./loopback";

export interface RemoteAgent {
  /** The whole endpoint. */
  url: string;
  requests: { headers: IncomingHttpHeaders; messages: UIMessage[]; turnway: { preview?: boolean } }[];
  /** Queues the chunks of the next run. A run with none queued is refused. */
  reply(...chunks: UIMessageChunk[]): void;
  stop(): Promise<void>;
}

export function textChunks(delta: string): UIMessageChunk[] {
  return [
    { type: "text-start", id: "text" },
    { type: "text-delta", id: "text", delta },
    { type: "text-end", id: "text" },
  ];
}

export async function startRemoteAgent(): Promise<RemoteAgent> {
  const requests: RemoteAgent["requests"] = [];
  const replies: UIMessageChunk[][] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    if (request.url !== "/chat") return void response.writeHead(404).end();
    const body = (await json(request)) as RemoteAgent["requests"][number];
    requests.push({ ...body, headers: request.headers });
    const chunks = replies.shift();
    if (!chunks) return void response.writeHead(400).end("the test queued no reply");

    const stream = createUIMessageStream({
      execute({ writer }) {
        writer.write({ type: "start" });
        for (const chunk of chunks) writer.write(chunk);
        writer.write({ type: "finish" });
      },
    });
    void pipeUIMessageStreamToResponse({ response, stream });
  }

  const { url, stop } = await listen(createServer((request, response) => void answer(request, response)));
  return { url: `${url}/chat`, requests, reply: (...chunks) => void replies.push(chunks), stop };
}
