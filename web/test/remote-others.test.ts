// Remote agents that are not in docs/examples: one that sends UI messages and sources, and an OpenAI-compatible one.
import assert from "node:assert/strict";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { after, afterEach, before, test } from "node:test";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  convertToModelMessages,
  createUIMessageStream,
  pipeUIMessageStreamToResponse,
  streamText,
  validateUIMessages,
} from "ai";
import { choice } from "./front-ends";
import { modelsOf, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { listen, type Listening } from "./loopback";
import { modelKey } from "./model";
import { itemsOf, newChat, repliesIn } from "./own-agent";
import { key } from "./site";

const policy = "https://shop.example/returns";
const keys = [{ user: "ana", key, admin: true }];
let model: Model;
let richAgent: Listening;
let inner: Turnway;
let outer: Turnway;

/** Answers as the AI SDK's manual shows for custom data: a source, the model's text, and then a UI message. */
async function answerRichly(request: IncomingMessage, response: ServerResponse) {
  const messages = await validateUIMessages((await json(request)) as { messages: unknown });
  const provider = createOpenAICompatible({ name: "provider", baseURL: model.url, apiKey: modelKey });
  const stream = createUIMessageStream({
    async execute({ writer }) {
      writer.write({ type: "source-url", sourceId: "policy", url: policy, title: "Returns" });
      const result = streamText({ model: provider("scripted"), messages: await convertToModelMessages(messages) });
      for await (const chunk of result.toUIMessageStream({ sendFinish: false })) writer.write(chunk);
      writer.write({ type: "data-ui", data: choice });
    },
  });
  await pipeUIMessageStreamToResponse({ response, stream });
}

before(async () => {
  model = await startModel();
  richAgent = await listen(createServer((request, response) => void answerRichly(request, response)));
  inner = await startTurnway({ models: modelsOf(model), keys, agents: [{ id: "inner" }] });
  const openai = {
    protocol: "openai",
    url: `${inner.url}/v1/chat/completions`,
    headers: { Authorization: `Bearer ${key}` },
  };
  outer = await startTurnway({
    keys,
    agents: [
      { id: "rich", uiEngine: true, remote: { protocol: "ai-sdk", url: richAgent.url } },
      { id: "chained", remote: { ...openai, model: "inner" } },
      { id: "misnamed", remote: { ...openai, model: "nobody" } },
    ],
  });
});
afterEach(() => model.reset());
after(() => Promise.all([outer?.stop(), inner?.stop(), richAgent.stop(), model.stop()]));

test("an AI SDK agent's data-ui part is shown, and its source grounds a link", async () => {
  const chat = await newChat(outer, "rich");
  model.reply(`See [the policy](${policy}), not [this](https://else.example).`);
  const [reply] = itemsOf(await chat.say("Can I return it?"), "agent_message");
  assert.deepEqual(
    reply?.turn.messages.map(({ item }) => item.type),
    ["text", "choice"],
  );
  assert.equal(reply.sources?.[0]?.url, policy);

  model.reply("Done.");
  assert.deepEqual(repliesIn(await chat.say("Yes")), [`See [the policy](${policy}), not this.`, "Done."]);
});

test("Turnway's own chat completions serve as an openai agent", async () => {
  const chat = await newChat(outer, "chained");
  model.reply("Hello, ", "**Kim**.");
  await chat.say("I am Kim");
  model.reply("You are Kim.");
  const session = await chat.say("Who am I?");

  assert.deepEqual(repliesIn(session), ["Hello, **Kim**.", "You are Kim."]);
  assert.match(JSON.stringify(model.requests[1]?.messages), /I am Kim.*Hello, \*\*Kim.*Who am I/);
  assert.equal(itemsOf(session, "agent_message")[1]?.outputTokens, 30);
});

test("an openai agent's refusal or failure is the turn's error, and is not retried", async () => {
  const misnamed = await newChat(outer, "misnamed");
  const [refusal] = itemsOf(await misnamed.say("Hi"), "error");
  assert.match(refusal?.message ?? "", /HTTP 404.*there is no model.*check remote.model/);

  const chained = await newChat(outer, "chained");
  model.reply(400);
  const [failure] = itemsOf(await chained.say("Hi"), "error");
  assert.match(failure?.message ?? "", /the provider's own words/);
  assert.equal(model.requests.length, 1);
});
