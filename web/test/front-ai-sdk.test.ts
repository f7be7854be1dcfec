import assert from "node:assert/strict";
import { test } from "node:test";
import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
  type ChatInit,
  type UIMessage,
} from "ai";
import { asUser, choice, nameInput, pixel, useServer } from "./front-ends";
import { eventually } from "./harness";
import { startLink } from "./loopback";
import { key, says, text, tokenFor } from "./site";

const server = useServer();

function openChat(headers: Record<string, string> = {}, init: ChatInit<UIMessage> = {}, url = server.turnway.url) {
  const api = `${url}/ai-sdk/shop`;
  const chat = new Chat({
    transport: new DefaultChatTransport({ api, headers }),
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state),
    ...init,
  });

  async function history() {
    const response = await fetch(`${api}/${chat.id}`, { headers });
    return validateUIMessages((await response.json()) as { messages: unknown });
  }

  /** Fails unless a reload would show just what the client has put together. */
  async function assertStored() {
    assert.equal(chat.error, undefined);
    assert.deepEqual(JSON.parse(JSON.stringify(chat.messages)), await history());
  }

  return Object.assign(chat, { history, assertStored });
}

const textOf = (message?: UIMessage) => message?.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
const typesOf = (message?: UIMessage) => message?.parts.map(({ type }) => type);

test("a visitor with a default id sends an image, and gets text and UI messages", async () => {
  const chat = openChat();
  server.model.reply({ tool: "lookup", args: {} });
  server.model.reply(says(text("A **pixel**. <b>"), choice));
  await chat.sendMessage({ text: "What is this?", files: [{ type: "file", mediaType: "image/png", url: pixel }] });

  assert.deepEqual(typesOf(chat.lastMessage), ["text", "data-ui"]);
  assert.deepEqual(chat.lastMessage?.parts[1], { type: "data-ui", id: `${chat.lastMessage?.id}-1`, data: choice });
  assert.doesNotMatch(textOf(chat.lastMessage) ?? "", /<b>/);
  await chat.assertStored();
});

test("a user also gets tool steps and sources", async (t) => {
  const document = { name: "tents.md", content: "# Tents\n\nOur tents are waterproof." };
  const { id } = await server.turnway.api<{ id: string }>(key, "POST /agents/shop/knowledge", document);
  t.after(() => server.turnway.api(key, `DELETE /agents/shop/knowledge/${id}`));
  const chat = openChat(asUser, { onToolCall: () => assert.fail("the page was asked to run a tool") });
  server.model.reply({ tool: "lookup", args: { item: "tent" } }, { tool: "unknown", args: {} });
  server.model.reply(says(text("They are.")));
  await chat.sendMessage({ text: "Are the tents waterproof?" });

  assert.deepEqual(typesOf(chat.lastMessage), ["tool-lookup", "tool-unknown", "text", "source-document"]);
  assert.deepEqual(
    chat.lastMessage?.parts.filter(isToolUIPart).map(({ state, output }) => [state, output]),
    [
      ["output-available", { done: true }],
      ["output-error", undefined],
    ],
  );
  await chat.assertStored();
});

for (const [who, tool, headers] of [
  ["an editor", "refund", asUser],
  ["a signed visitor", "subscribe", { Authorization: `Bearer ${tokenFor("ada")}` }],
] as const) {
  for (const approved of [true, false]) {
    test(`${who} answers an approval with ${approved}, and the same message goes on`, async () => {
      const chat = openChat(headers);
      server.model.reply({ tool, args: {} });
      await chat.sendMessage({ text: "Do it" });
      await chat.assertStored();

      server.model.reply(says(text("Noted.")));
      const id = chat.lastMessage?.parts.find(isToolUIPart)?.approval?.id ?? "";
      await chat.addToolApprovalResponse({ id, approved });
      await eventually("the reply", () => chat.status === "ready" && textOf(chat.lastMessage) === "One moment.Noted.");
      assert.equal(chat.messages.length, 2);
      assert.equal(chat.lastMessage?.parts.find(isToolUIPart)?.state, approved ? "output-available" : "output-denied");
      assert.equal(server.writes, Number(approved && tool === "refund"));
      await chat.assertStored();
    });
  }
}

test("an approval that is answered after a later message goes with the next one", async () => {
  const chat = openChat(asUser);
  server.model.reply({ tool: "refund", args: {} });
  await chat.sendMessage({ text: "Do it" });
  const id = chat.lastMessage?.parts.find(isToolUIPart)?.approval?.id ?? "";
  await chat.sendMessage({ text: "How much?" });
  await chat.addToolApprovalResponse({ id, approved: true });

  for (const reply of ["Refunded.", "You are welcome."]) {
    server.model.reply(says(text(reply)));
    await chat.sendMessage({ text: "Hello?" });
    assert.equal(chat.error, undefined);
    assert.equal(textOf(chat.lastMessage), reply);
  }
  assert.equal(server.writes, 1);
});

test("after stop() or a broken connection, resuming gives the reply once", async (t) => {
  const link = await startLink(server.turnway.port);
  t.after(link.stop);
  const chat = openChat({}, {}, link.url);
  for (const interrupt of [chat.stop, link.cut]) {
    const held = server.holdReply();
    const sent = chat.sendMessage({ text: "Hi" });
    await eventually("the first words", () => textOf(chat.lastMessage) === "First words");
    void interrupt();
    await sent;
    assert.equal(chat.status, interrupt === link.cut ? "error" : "ready");

    const resumed = chat.resumeStream();
    await eventually("the stream", () => chat.status === "streaming");
    held.open();
    await resumed;
    assert.equal(textOf(chat.lastMessage), "First words and the rest.");
    await chat.assertStored();
  }
});

test("regenerate() runs a failed turn again, and repeats one that was answered", async () => {
  const chat = openChat();
  server.model.reply(400);
  await chat.sendMessage({ text: "Hi" });
  assert.match(chat.error?.message ?? "", /model failed/);
  await chat.regenerate(); // fails again, as no reply is queued
  server.model.reply(says(text("Hello.")));
  await chat.regenerate();
  server.model.reset();
  await chat.regenerate();
  assert.deepEqual(chat.messages.map(textOf), ["Hi", "Hello."]);
  assert.equal(server.model.requests.length, 0);

  await chat.sendMessage({ text: "Edited", messageId: chat.messages[0]?.id });
  assert.match(chat.error?.message ?? "", /cannot be edited/);
});

test("a form is answered through the request's body, and the history marks it", async () => {
  const chat = openChat();
  server.model.reply(says(nameInput));
  await chat.sendMessage({ text: "Sign me up" });
  server.model.reply(says(text("Thanks.")));
  await chat.sendMessage({ text: "" }, { body: { turnway: { formSubmissionMetadata: { values: { name: "Ada" } } } } });

  const history = await chat.history();
  assert.deepEqual(history.map(textOf), ["Sign me up", "", "Name: Ada", "Thanks."]);
  assert.match(JSON.stringify(history[1]), /"submittedValue":"Ada"/);
});

test("while a person has the chat, a message adds no empty reply", async () => {
  const statuses: unknown[] = [];
  const chat = openChat({}, { onData: ({ data }) => statuses.push((data as { handledBy?: string }).handledBy) });
  server.model.reply(says(text("Hello.")));
  await chat.sendMessage({ text: "Hi" });
  await server.asStaff("takeover");
  await chat.sendMessage({ text: "Anyone?" });
  assert.deepEqual(statuses, ["bot", "human"]);
  await chat.assertStored();
});
