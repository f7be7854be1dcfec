// Takes the place of graph.js in docs/examples/langgraph-agent. LangChain's middleware asks for its approvals.
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";

function refund({ order }) {
  console.log(`Refunded ${order}`);
  return { refunded: true };
}

const { MODEL_URL, MODEL_KEY, MODEL } = process.env;

export const graph = createAgent({
  model: new ChatOpenAI({ model: MODEL, apiKey: MODEL_KEY, configuration: { baseURL: MODEL_URL } }),
  systemPrompt: "You help the customers of a shop with their orders.",
  tools: [tool(refund, { name: "refund", description: "Refunds an order.", schema: z.object({ order: z.string() }) })],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
});
