// A scripted model provider that speaks OpenAI's streaming chat completions, on loopback.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "./loopback";

/** Text or reasoning to stream, a call to make, a promise to wait for first, or an HTTP status to fail with. */
export type Step = string | { reasoning: string } | { tool: string; args: object } | Promise<unknown> | number;

export interface ModelRequest {
  model?: string;
  stream?: boolean;
  parallel_tool_calls?: boolean;
  messages?: { role: string; content: unknown; tool_calls?: { function: { name: string } }[] }[];
  tools?: { function: { name: string } }[];
}

export interface Model {
  /** The `baseUrl` of a role whose provider is `openai`. Its `apiKey` is modelKey. */
  url: string;
  requests: ModelRequest[];
  /** Queues the answer to the next request. A request with none queued is refused. */
  reply(...steps: Step[]): void;
  /** Forgets the requests and the queued answers. */
  reset(): void;
  stop(): Promise<void>;
}

export const modelKey = "model-key";

/** A step that holds a reply back until the test opens it. */
export function gate(): Promise<void> & { open(): void } {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}

export async function startModel(): Promise<Model> {
  const requests: ModelRequest[] = [];
  const replies: Step[][] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const refuse = (status: number, message: string) =>
      void response
        .writeHead(status, { "Content-Type": "application/json" })
        .end(JSON.stringify({ error: { message } }));
    if (request.url !== "/v1/chat/completions") return refuse(404, "unknown route");
    if (request.headers.authorization !== `Bearer ${modelKey}`) return refuse(401, "incorrect API key");
    const body = (await json(request)) as ModelRequest;
    requests.push(body);
    if (!body.model || !body.messages?.length || !body.stream) {
      return refuse(400, "model, messages and stream are required");
    }

    const steps = replies.shift();
    if (!steps) return refuse(400, "the test queued no reply");
    if (typeof steps[0] === "number") return refuse(steps[0], "the provider's own words");

    // Agent libraries tell messages and calls apart by their ids, so none is used twice.
    const id = randomUUID();
    const common = { id, object: "chat.completion.chunk", model: body.model };
    const send = (chunk: object) => response.write(`data: ${JSON.stringify({ ...common, ...chunk })}\n\n`);
    const delta = (delta: object, finish_reason: string | null = null) =>
      send({ choices: [{ index: 0, delta, finish_reason }] });
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    delta({ role: "assistant" });
    let calls = 0;
    for (const step of steps) {
      if (typeof step === "string") delta({ content: step });
      else if (step instanceof Promise) await step;
      else if (typeof step === "number") throw new Error("a status must be a reply's first step");
      else if ("reasoning" in step) delta({ reasoning_content: step.reasoning });
      else {
        const call = { name: step.tool, arguments: JSON.stringify(step.args) };
        delta({ tool_calls: [{ index: calls, id: `call_${calls}_${id}`, type: "function", function: call }] });
        calls++;
      }
    }

    delta({}, calls > 0 ? "tool_calls" : "stop");
    send({ choices: [], usage: { prompt_tokens: 120, completion_tokens: 30 } });
    response.end("data: [DONE]\n\n");
  }

  const { url, stop } = await listen(createServer((request, response) => void answer(request, response)));
  return {
    url: `${url}/v1`,
    requests,
    reply: (...steps) => void replies.push(steps),
    reset() {
      requests.length = 0;
      replies.length = 0;
    },
    stop,
  };
}
