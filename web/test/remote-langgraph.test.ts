// Runs docs/examples/langgraph-agent as a remote agent: LangGraph's own server, behind its AG-UI adapter.
import assert from "node:assert/strict";
import { join } from "node:path";
import { suite, test } from "node:test";
import type { RunAgentInput } from "@ag-ui/client";
import { RunAgentInputSchema } from "@ag-ui/core/schemas";
import { eventually, gate } from "./harness";
import { findOrder, refund, repliesIn, resultsIn, reviewsIn, useExample } from "./own-agent";

const checkInput = (input: RunAgentInput) => RunAgentInputSchema.parse(input);
const refundB8 = { tool: "refund", args: { order: "B8" } };

suite("a graph whose tool calls interrupt()", () => {
  const example = useExample("langgraph-agent", checkInput);

  /** Reads the checkpoint of the latest request's thread from LangGraph's server. */
  async function checkpoint() {
    const server = /LangGraph is at (\S+)/.exec(example.agent.output())?.[1];
    const response = await fetch(`${server}/threads/${example.requests.at(-1)?.threadId}/state`);
    const { values } = (await response.json()) as { values: { messages: { type: string }[]; modelCalls: number } };
    return { types: values.messages.map(({ type }) => type), modelCalls: values.modelCalls };
  }

  test("two turns keep its state, and store each message once", async () => {
    const chat = await example.newChat();
    example.model.reply(findOrder);
    example.model.reply("It is a ", "[blue mug](https://shop.example/orders/A7).");
    await chat.say("What is order A7?");
    await chat.post("reply", { text: "It ships on Monday." });
    example.model.reply("It cost $12.");
    const session = await chat.say("And its price?");

    assert.deepEqual(repliesIn(session), ["It is a [blue mug](https://shop.example/orders/A7).", "It cost $12."]);
    assert.deepEqual(resultsIn(session), ["find_order: ok"]);
    assert.deepEqual(example.toolRuns(), ["Looked up A7"]);
    assert.match(example.modelHistory().at(-2) ?? "", /^assistant: .*It ships on Monday/);
    const { modelCalls, messages } = example.requests[1]?.state as { modelCalls: number; messages: unknown[] };
    assert.deepEqual({ modelCalls, messages }, { modelCalls: 2, messages: [] });
    assert.deepEqual(await checkpoint(), { types: ["human", "ai", "tool", "ai", "ai", "human", "ai"], modelCalls: 3 });
  });

  test("a confirmed interrupt runs once, and a message sent during its review is answered", async () => {
    const chat = await example.newChat();
    example.model.reply(refund);
    assert.deepEqual(reviewsIn(await chat.say("Refund order A7")), [
      { tool: "approval", args: { message: "Refund order A7?" } },
    ]);
    assert.equal(example.model.requests[0]?.parallel_tool_calls, false);
    await chat.say("Is there a fee?");
    assert.deepEqual(example.toolRuns(), []);

    example.model.reply("It is refunded.");
    example.model.reply("There is no fee.");
    const session = await chat.decide("confirm");
    assert.deepEqual(repliesIn(session).slice(-2), ["It is refunded.", "There is no fee."]);
    assert.deepEqual(resultsIn(session), ["refund: ok", "approval: ok"]);
    assert.deepEqual(example.toolRuns(), ["Refunded A7"]);
    assert.deepEqual((await checkpoint()).types, ["human", "ai", "tool", "ai", "human", "ai"]);
  });

  test("a rejected interrupt does not run, and the thread goes on", async () => {
    const chat = await example.newChat();
    example.model.reply(refund);
    await chat.say("Refund order A7");
    example.model.reply("I cannot refund it.");
    await chat.decide("reject");
    example.model.reply("Goodbye.");
    const session = await chat.say("A pity");

    assert.deepEqual(repliesIn(session).slice(-2), ["I cannot refund it.", "Goodbye."]);
    assert.deepEqual(example.toolRuns(), []);
    assert.deepEqual(example.modelHistory(), [
      "user: Refund order A7",
      "assistant: refund()",
      'tool: {"refunded":false}',
      "assistant: I cannot refund it.",
      "user: A pity",
    ]);
  });

  test("a cancel during a review refuses the interrupt, and repeats no message", async () => {
    const chat = await example.newChat();
    example.model.reply(refund);
    await chat.say("Refund order A7");
    await chat.post("cancel");
    example.model.reply("I have not refunded it.");
    example.model.reply("Hello.");
    const session = await chat.say("Hi");

    assert.equal(repliesIn(session).at(-1), "Hello.");
    assert.deepEqual(resultsIn(session), ["refund: cancelled", "approval: cancelled"]);
    assert.deepEqual(example.toolRuns(), []);
    assert.deepEqual((await checkpoint()).types, ["human", "ai", "tool", "ai", "human", "ai"]);
  });

  test("a cancel stops the graph's run, and the thread goes on", async () => {
    const chat = await example.newChat();
    example.model.reply("First words ", gate());
    await chat.send("Hi");
    await eventually("the model's request", () => example.model.requests.length);
    await chat.post("cancel");
    example.model.reply("Hello.");

    assert.equal(repliesIn(await chat.say("Hi again")).at(-1), "Hello.");
  });
});

suite("LangChain's human-in-the-loop middleware", () => {
  const example = useExample("langgraph-agent", checkInput, join(import.meta.dirname, "langchain-graph.js"));

  test("its review shows the call, which runs once when it is confirmed", async () => {
    const chat = await example.newChat();
    example.model.reply(refund);
    assert.deepEqual(reviewsIn(await chat.say("Refund order A7")), [refund]);
    example.model.reply("It is refunded.");
    const session = await chat.decide("confirm");

    assert.equal(repliesIn(session).at(-1), "It is refunded.");
    assert.deepEqual(resultsIn(session), ["refund: ok"]);
    assert.deepEqual(example.toolRuns(), ["Refunded A7"]);
  });

  test("two calls share one review, and each runs once", async () => {
    const chat = await example.newChat();
    example.model.reply(refund, refundB8);
    const reviews = reviewsIn(await chat.say("Refund A7 and B8"));
    assert.equal(reviews.length, 1);
    assert.match(JSON.stringify(reviews[0]?.args), /A7.*B8/);
    example.model.reply("Both are refunded.");
    const session = await chat.decide("confirm");

    assert.equal(repliesIn(session).at(-1), "Both are refunded.");
    assert.deepEqual(example.toolRuns(), ["Refunded A7", "Refunded B8"]);
  });

  test("a rejected call does not run, and the model is told why", async () => {
    const chat = await example.newChat();
    example.model.reply(refund);
    assert.deepEqual(reviewsIn(await chat.say("Refund order A7")), [refund]);
    example.model.reply("I cannot refund it.");
    await chat.decide("reject", { reason: "It is too old." });
    example.model.reply("Goodbye.");
    const session = await chat.say("A pity");

    assert.deepEqual(repliesIn(session).slice(-2), ["I cannot refund it.", "Goodbye."]);
    assert.deepEqual(example.toolRuns(), []);
    assert.deepEqual(resultsIn(session), ["refund: rejected"]);
    assert.match(example.modelHistory()[2] ?? "", /^tool: .*It is too old/);
    assert.equal(example.modelHistory().length, 5);
  });
});
