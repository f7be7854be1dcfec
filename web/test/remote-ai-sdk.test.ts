// Runs docs/examples/ai-sdk-agent, unchanged, as a remote agent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { validateUIMessages, type UIMessage } from "ai";
import { gate, newProfile, screenshot, startBrowser } from "./harness";
import { button, conversation, openManager, rows } from "./manager";
import { findOrder, itemsOf, refund, repliesIn, resultsIn, reviewsIn, useExample } from "./own-agent";
import { key, settled, shown, startSite, type } from "./site";

interface Body {
  id: string;
  messages: UIMessage[];
  turnway: { sessionId: string };
}

const example = useExample("ai-sdk-agent", ({ messages }: Body) => validateUIMessages({ messages }));
const order = '{"item":"Blue mug","cents":1200,"page":"https://shop.example/orders/A7"}';

test("its own tool runs once and is logged, and its second turn has the history", async () => {
  const chat = await example.newChat();
  example.model.reply(findOrder);
  example.model.reply("It is a ", "blue mug.");
  await chat.say("What is order A7?");
  example.model.reply("It cost $12.");
  const session = await chat.say("And its price?");

  assert.deepEqual(repliesIn(session), ["It is a blue mug.", "It cost $12."]);
  assert.deepEqual(example.toolRuns(), ["Looked up A7"]);
  assert.deepEqual(resultsIn(session), ["find_order: ok"]);
  assert.equal(itemsOf(session, "tool_call")[0]?.remote, true);
  assert.deepEqual(example.modelHistory(), [
    "user: What is order A7?",
    "assistant: find_order()",
    `tool: ${order}`,
    "assistant: It is a blue mug.",
    "user: And its price?",
  ]);

  const [first, second] = example.requests;
  assert.equal(example.requests.length, 2);
  assert.equal(second?.id, first?.id);
  assert.equal(second?.turnway.sessionId, chat.sessionId);
});

test("its reasoning is not shown, and only its tool's link is kept", async () => {
  const chat = await example.newChat();
  example.model.reply({ reasoning: "A private thought." }, findOrder);
  example.model.reply("See [your order](https://shop.example/orders/A7) or [this](https://else.example).");
  const session = await chat.say("Where is order A7?");

  assert.deepEqual(repliesIn(session), ["See [your order](https://shop.example/orders/A7) or this."]);
  assert.doesNotMatch(JSON.stringify(session), /private thought/);
});

test("a confirmed call runs once, and a message sent during its review is answered", async () => {
  const chat = await example.newChat();
  example.model.reply(refund);
  assert.deepEqual(reviewsIn(await chat.say("Refund order A7")), [refund]);
  await chat.say("Is there a fee?");
  assert.deepEqual(example.toolRuns(), []);

  example.model.reply("It is refunded.");
  example.model.reply("There is no fee.");
  const session = await chat.decide("confirm");
  assert.deepEqual(repliesIn(session).slice(-2), ["It is refunded.", "There is no fee."]);
  assert.deepEqual(resultsIn(session), ["refund: ok"]);
  assert.deepEqual(example.toolRuns(), ["Refunded A7"]);
  assert.deepEqual(example.modelHistory(), [
    "user: Refund order A7",
    "assistant: refund()",
    'tool: {"refunded":true}',
    "assistant: It is refunded.",
    "user: Is there a fee?",
  ]);
});

test("a rejected call does not run, and the model is told why", async () => {
  const chat = await example.newChat();
  example.model.reply(refund);
  await chat.say("Refund order A7");
  example.model.reply("I cannot refund it.");
  await chat.decide("reject", { reason: "It is too old." });
  assert.match(example.modelHistory().at(-1) ?? "", /^tool: .*It is too old/);

  example.model.reply("Goodbye.");
  const session = await chat.say("A pity");
  assert.deepEqual(repliesIn(session).slice(-2), ["I cannot refund it.", "Goodbye."]);
  assert.deepEqual(resultsIn(session), ["refund: rejected"]);
  assert.deepEqual(example.toolRuns(), []);
});

test("two calls in one step are decided one by one", async () => {
  const chat = await example.newChat();
  example.model.reply(findOrder, refund, { tool: "refund", args: { order: "B8" } });
  const { pendingReviews } = await chat.say("Refund A7 and B8");
  await chat.post(`toolCalls/${pendingReviews[0]?.callId}/reject`);
  example.model.reply("Only B8 is refunded.");
  const session = await chat.decide("confirm");

  assert.equal(repliesIn(session).at(-1), "Only B8 is refunded.");
  assert.deepEqual(example.toolRuns(), ["Looked up A7", "Refunded B8"]);
});

test("a person's reply is in its history", async () => {
  const chat = await example.newChat();
  await chat.post("takeover");
  await chat.say("Can I collect it?");
  await chat.post("reply", { text: "Yes, from Monday." });
  await chat.post("handback");
  example.model.reply("From Monday.");
  assert.deepEqual(repliesIn(await chat.say("When again?")), ["From Monday."]);

  assert.equal(example.requests.length, 1);
  assert.match(
    example.modelHistory().join("\n"),
    /^user: Can I collect it\?\nassistant: .*Yes, from Monday\.\nuser: When/,
  );
});

test("a visitor gets its reply as it streams, and again after an editor confirms", async (t) => {
  const [browser, site] = await Promise.all([startBrowser(), startSite()]);
  t.after(() => Promise.all([browser.close(), site.stop()]));
  const page = await (await newProfile(browser)).newPage();
  example.model.reply("Hello!"); // without a `greeting`, the agent is asked for one
  await page.goto(`${site.url}/?${new URLSearchParams({ from: example.turnway.url, agent: "orders", open: "" })}`);
  await shown(page, "Hello!");
  await settled(page);

  const held = gate();
  example.model.reply("I will ask ", held, "for a **refund**.", refund);
  await type(page, "Refund my mug");
  await shown(page, "I will ask");
  await page.reload();
  await shown(page, "I will ask");
  held.open();
  await shown(page, "I will ask for a refund.");
  await settled(page);

  const manager = await openManager(browser, `${example.turnway.url}/manager`, key);
  await rows(manager).first().click();
  const review = manager.getByRole("region", { name: /^Review of refund/ });
  await review.getByText("A7").waitFor();
  await conversation(manager).getByText("Refund my mug").waitFor();
  await screenshot(manager, "own-agent-review");
  example.model.reply("Order A7 is refunded.");
  await button(review, "Confirm").click();
  await conversation(manager).getByText("Order A7 is refunded.").waitFor();

  await shown(page, "Order A7 is refunded.");
  await screenshot(page, "own-agent-widget");
  assert.deepEqual(example.toolRuns(), ["Refunded A7"]);
  assert.equal(example.requests.length, 3);
});
