// Stands in for a model provider, so that the example agents run without a key. It knows only order A7.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function call(name) {
  const called = { name, arguments: '{"order":"A7"}' };
  return { tool_calls: [{ index: 0, id: randomUUID(), type: "function", function: called }] };
}

function answer({ role, content }) {
  if (role === "user" && /refund/i.test(content)) return call("refund");
  if (role === "user" && /order/i.test(content)) return call("find_order");
  if (role !== "tool") return { content: "Hello! Ask me about order A7." };
  if (content.includes("Blue mug")) return { content: "Order A7 is a blue mug, for $12." };
  if (content.includes('"refunded":true')) return { content: "I have refunded order A7." };
  return { content: "I could not refund order A7." };
}

createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { messages } = await json(request);
  const delta = { role: "assistant", ...answer(messages.at(-1)) };
  const choice = { index: 0, delta, finish_reason: delta.tool_calls ? "tool_calls" : "stop" };
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ id: randomUUID(), choices: [choice] })}\n\ndata: [DONE]\n\n`);
}).listen(9000, "127.0.0.1", () => console.log("The scripted model is listening."));
