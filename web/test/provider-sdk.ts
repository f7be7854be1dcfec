// Sends the request body on standard input through a provider's own SDK, and prints what the SDK made of the reply.
// The tests of internal/models/modeltest run it: provider-sdk.ts API BASE_URL
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

interface Reply {
  text: string;
  calls: string[];
  cachedTokens?: number | null;
}

const [api, baseURL = ""] = process.argv.slice(2);
const options = { baseURL, apiKey: "key", maxRetries: 0 };

async function chat(body: unknown): Promise<Reply> {
  const stream = new OpenAI(options).chat.completions.stream(body as OpenAI.ChatCompletionCreateParamsStreaming);
  const { choices, usage } = await stream.finalChatCompletion();
  const message = choices[0]?.message;
  return {
    text: message?.content ?? "",
    calls: (message?.tool_calls ?? []).map((call) => call.function.name + call.function.arguments),
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens,
  };
}

async function responses(body: unknown): Promise<Reply> {
  const stream = new OpenAI(options).responses.stream(body as OpenAI.Responses.ResponseCreateParamsStreaming);
  const { output, usage } = await stream.finalResponse();
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  return {
    text: parts.map((part) => (part.type === "output_text" ? part.text : "")).join(""),
    calls: output.flatMap((item) => (item.type === "function_call" ? [item.name + item.arguments] : [])),
    cachedTokens: usage?.input_tokens_details.cached_tokens,
  };
}

async function anthropic(body: unknown): Promise<Reply> {
  const client = new Anthropic({ ...options, baseURL: baseURL.replace(/\/v1$/, "") });
  const { content, usage } = await client.messages
    .stream(body as Anthropic.MessageCreateParamsStreaming)
    .finalMessage();

  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    calls: content.flatMap((block) => (block.type === "tool_use" ? [block.name + JSON.stringify(block.input)] : [])),
    cachedTokens: usage.cache_read_input_tokens,
  };
}

const send = { chat, responses, anthropic }[api ?? ""];
if (!send) throw new Error("the API must be chat, responses or anthropic");
console.log(JSON.stringify(await send(await json(process.stdin))));
