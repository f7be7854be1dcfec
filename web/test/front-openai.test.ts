import assert from "node:assert/strict";
import { test } from "node:test";
import OpenAI from "openai";
import { pixel, useServer } from "./front-ends";
import { eventually, gate } from "./harness";
import { startLink } from "./loopback";
import { key } from "./site";

const server = useServer();
const connect = (url = server.turnway.url, apiKey = key) => new OpenAI({ baseURL: `${url}/v1`, apiKey });
const saying = (content: string) => ({ model: "shop", messages: [{ role: "user" as const, content }] });

test("the SDK lists agents, and gets a whole reply with its usage", async () => {
  const openai = connect();
  assert.deepEqual(
    (await openai.models.list()).data.map(({ id }) => id),
    ["shop"],
  );
  assert.equal((await openai.models.retrieve("shop")).object, "model");

  server.model.reply("A **pixel**. [More](https://else.example)");
  const { data, response } = await openai.chat.completions
    .create({
      model: "shop",
      messages: [
        {
          role: "user",
          content: [
            { type: "text", text: "What is this?" },
            { type: "image_url", image_url: { url: pixel } },
          ],
        },
      ],
    })
    .withResponse();
  assert.equal(data.choices[0]?.message.content, "A **pixel**. More");
  assert.equal(data.usage?.total_tokens, 150);
  assert.match(response.headers.get("Turnway-Session-Id") ?? "", /^chat-/);
  assert.ok(JSON.stringify(server.model.requests[0]).includes(pixel));
});

test("the SDK's stream helper puts the deltas together", async () => {
  const held = gate();
  server.model.reply("First words", held, " and the rest.");
  const stream = connect().chat.completions.stream({ ...saying("Hi"), stream_options: { include_usage: true } });
  stream.on("content", () => held.open());
  const { choices, usage } = await stream.finalChatCompletion();
  assert.equal(choices[0]?.message.content, "First words and the rest.");
  assert.equal(choices[0]?.finish_reason, "stop");
  assert.equal(usage?.completion_tokens, 30);
});

test("errors are the SDK's own, and a failed turn is not run again", async () => {
  await assert.rejects(connect(undefined, "wrong").models.list(), OpenAI.AuthenticationError);
  const { completions } = connect().chat;
  await assert.rejects(completions.create({ ...saying("Hi"), model: "nobody" }), { code: "model_not_found" });

  server.model.reply(400);
  await assert.rejects(completions.create(saying("Fail")), { status: 502, code: "model_error" });
  server.model.reply(400);
  await assert.rejects(completions.stream(saying("Fail")).finalContent(), { code: "model_error" });
  assert.equal(server.model.requests.length, 2);
});

test("a stream that breaks is an error, and not a short reply", async (t) => {
  const link = await startLink(server.turnway.port);
  t.after(link.stop);
  server.model.reply("First words", gate());
  const stream = await connect(link.url).chat.completions.create({ ...saying("Hi"), stream: true });
  await assert.rejects(async () => {
    for await (const { choices } of stream) if (choices[0]?.delta.content) link.cut();
  }, /terminated/);
});

for (const headers of [{}, { "Turnway-Session-Id": "retries" }]) {
  test(`a broken connection costs no second turn, with the headers ${JSON.stringify(headers)}`, async (t) => {
    const link = await startLink(server.turnway.port);
    t.after(link.stop);
    const sayYes = () => connect(link.url).chat.completions.create(saying("yes"), { headers });

    for (const [turn, reply] of ["One.", "Two."].entries()) {
      const held = gate();
      server.model.reply(held, reply);
      const completion = sayYes();
      await eventually("the turn to start", () => server.model.requests.length > turn);
      link.cut();
      held.open();
      assert.equal((await completion).choices[0]?.message.content, reply);
    }

    assert.equal(server.model.requests.length, 2);
  });
}
