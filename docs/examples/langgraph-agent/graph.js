import { tool } from "@langchain/core/tools";
import { interrupt, MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";

function findOrder({ order }) {
  console.log(`Looked up ${order}`);
  return { item: "Blue mug", cents: 1200, page: `https://shop.example/orders/${order}` };
}

function refund({ order }) {
  const answer = interrupt({ message: `Refund order ${order}?` });
  // A refusal is an object too, so `if (answer)` would take it for a yes.
  if (!answer.approved) return { refunded: false };
  console.log(`Refunded ${order}`);
  return { refunded: true };
}

const schema = z.object({ order: z.string() });
const tools = [
  tool(findOrder, { name: "find_order", description: "Gives an order's item, price and page.", schema }),
  tool(refund, { name: "refund", description: "Refunds an order.", schema }),
];

const { MODEL_URL, MODEL_KEY, MODEL } = process.env;
const provider = new ChatOpenAI({ model: MODEL, apiKey: MODEL_KEY, configuration: { baseURL: MODEL_URL } });
// After an interrupt, LangGraph runs the whole node again. With two calls in it, the first would run twice.
const model = provider.bindTools(tools, { parallel_tool_calls: false });
const instructions = { role: "system", content: "You help the customers of a shop with their orders." };

async function callModel({ messages, modelCalls }) {
  const reply = await model.invoke([instructions, ...messages]);
  return { messages: [reply], modelCalls: modelCalls + 1 };
}

export const graph = new StateGraph(new StateSchema({ messages: MessagesValue, modelCalls: z.number().default(0) }))
  .addNode("model", callModel)
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile();
