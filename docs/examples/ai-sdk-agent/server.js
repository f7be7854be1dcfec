// An agent with an endpoint for the AI SDK's useChat.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const { MODEL_URL, MODEL_KEY, MODEL, PORT = 3000 } = process.env;
const provider = createOpenAICompatible({
  name: "provider",
  baseURL: MODEL_URL,
  apiKey: MODEL_KEY,
  includeUsage: true,
});

const tools = {
  find_order: tool({
    description: "Gives an order's item, price and page.",
    inputSchema: z.object({ order: z.string() }),
    execute({ order }) {
      console.log(`Looked up ${order}`);
      return { item: "Blue mug", cents: 1200, page: `https://shop.example/orders/${order}` };
    },
  }),
  refund: tool({
    description: "Refunds an order.",
    inputSchema: z.object({ order: z.string() }),
    needsApproval: true,
    execute({ order }) {
      console.log(`Refunded ${order}`);
      return { refunded: true };
    },
  }),
};

async function chat(request, response) {
  const { messages } = await json(request);
  const closed = new AbortController();
  response.on("close", () => closed.abort());
  const result = streamText({
    model: provider(MODEL),
    system: "You help the customers of a shop with their orders.",
    messages: await convertToModelMessages(messages),
    tools,
    stopWhen: stepCountIs(5),
    abortSignal: closed.signal,
  });
  result.pipeUIMessageStreamToResponse(response);
}

const server = createServer((request, response) => {
  chat(request, response).catch((error) => {
    console.error(error);
    response.writeHead(400).end();
  });
});
server.listen(PORT, "127.0.0.1", () => console.log(`The agent is listening on port ${server.address().port}.`));
