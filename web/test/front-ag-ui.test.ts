import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { afterEach, mock, test } from "node:test";
import { HttpAgent, type AgentSubscriber, type Message, type UserMessage } from "@ag-ui/client";
import { asUser, choice, pixel, useServer } from "./front-ends";
import { says, text } from "./site";

const server = useServer();

// The client only warns of a member that it does not know.
const warn = mock.method(console, "warn");
afterEach(() => assert.deepEqual(warn.mock.calls, []));

function openThread(headers: Record<string, string> = {}, threadId?: string) {
  const url = `${server.turnway.url}/ag-ui/shop`;
  const agent = new HttpAgent({ url, headers, threadId });

  function say(content: UserMessage["content"], subscriber?: AgentSubscriber) {
    agent.addMessage({ id: randomUUID(), role: "user", content });
    return agent.runAgent({}, subscriber);
  }

  /** Fails unless the history is just what the client has put together. */
  async function assertStored() {
    const response = await fetch(`${url}/${agent.threadId}`, { headers });
    assert.deepEqual({ messages: agent.messages }, await response.json());
  }

  return Object.assign(agent, { say, assertStored });
}

const contentsOf = (messages: Message[]) => messages.map(({ content }) => content);

test("a visitor gets text and activities, and no tool step", async () => {
  const thread = openThread();
  server.model.reply({ tool: "lookup", args: {} });
  server.model.reply(says(text("A pixel."), choice));
  const { newMessages } = await thread.say([
    { type: "image", source: { type: "data", mimeType: "image/png", value: pixel.split(",")[1] ?? "" } },
    { type: "text", text: "What is this?" },
  ]);

  assert.deepEqual(contentsOf(newMessages), ["A pixel.", choice]);
  assert.equal(newMessages[1]?.role === "activity" && newMessages[1].activityType, "turnway.ui");
  assert.ok(JSON.stringify(server.model.requests[0]).includes(pixel));
  await thread.assertStored();
});

for (const [writes, answer] of [
  [1, { status: "resolved", payload: { approved: true } }],
  [0, { status: "resolved", payload: { approved: false, reason: "Too much" } }],
  [0, { status: "cancelled" }],
] as const) {
  test(`an editor answers an interrupt with ${JSON.stringify(answer)}`, async () => {
    const thread = openThread(asUser);
    server.model.reply({ tool: "lookup", args: {} }, { tool: "refund", args: { cents: 1200 } });
    await thread.say("Refund it");
    assert.equal(thread.pendingInterrupts.length, 1);
    await thread.assertStored();

    server.model.reply(says(text("Noted.")));
    const resume = thread.pendingInterrupts.map(({ id }) => ({ interruptId: id, ...answer }));
    await thread.runAgent({ resume });
    await thread.runAgent({ resume }); // as after a lost response
    assert.deepEqual(thread.pendingInterrupts, []);
    assert.equal(thread.messages.at(-1)?.content, "Noted.");
    assert.equal(server.writes, writes);
    await thread.assertStored();
  });
}

test("a run with no new message catches up with a running turn and with a person's reply", async () => {
  const thread = openThread();
  const held = server.holdReply();
  await thread.say("Hi", { onTextMessageContentEvent: () => void thread.detachActiveRun() });
  await thread.runAgent({}, { onTextMessageContentEvent: () => held.open() });
  await server.asStaff("takeover");
  await thread.say("Anyone?");
  await server.asStaff("reply", { text: "It is me." });
  await thread.runAgent();
  assert.deepEqual(contentsOf(thread.messages), ["Hi", "First words and the rest.", "Anyone?", "It is me."]);

  const reloaded = openThread({}, thread.threadId);
  await reloaded.runAgent();
  assert.deepEqual(reloaded.messages, thread.messages);
  assert.equal(server.model.requests.length, 1);
});

test("a failed turn is a RUN_ERROR, a refusal is a status, and a cancel is an outcome", async (t) => {
  t.mock.method(console, "error", () => {});
  const thread = openThread();
  const endings: unknown[] = [];
  thread.subscribe({
    onRunErrorEvent: ({ event }) => void endings.push(event.code),
    onRunFinishedEvent: ({ outcome }) => void endings.push(outcome),
  });
  server.model.reply(400);
  await thread.say("Hi");

  void server.holdReply();
  const cancel = async () => void (await fetch(`${thread.url}/${thread.threadId}/cancel`, { method: "POST" }));
  await thread.say("Again", { onTextMessageStartEvent: cancel });
  assert.deepEqual(endings, ["MODEL_ERROR", "cancelled"]);

  await assert.rejects(openThread({ Authorization: "Bearer wrong" }).say("Hi"), { status: 401 });
});
