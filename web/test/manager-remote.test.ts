// Making, editing and following a remote agent in Agent Manager.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Agent } from "../client";
import { modelsOf, startBrowser, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { listen } from "./loopback";
import {
  assertFault,
  button,
  conversation,
  field,
  inspect,
  keyOf,
  keys,
  link,
  openManager,
  pageFaults,
  save,
  visit,
} from "./manager";
import { startRemoteAgent, textChunks, type RemoteAgent } from "./remote-agent";

let server: Turnway;
let browser: Browser;
let model: Model;
let remote: RemoteAgent;
const ana = keyOf("ana");
const mask = "********";

const stored = (id: string) => server.api<Agent>(ana, `GET /agents/${id}`);
const yamlOf = (page: Page) => field(page, "Tools and flow, as YAML");
const preview = (page: Page) => page.getByRole("region", { name: "Preview" });
const labelsIn = (page: Page, title: string) =>
  page
    .locator(".card", { has: page.getByRole("heading", { name: title }) })
    .locator("label")
    .allInnerTexts();

async function editing(id: string, more: object = {}): Promise<Page> {
  const definition = { protocol: "ai-sdk", url: remote.url, headers: { Authorization: "Bearer first" } };
  await server.api(ana, "POST /agents", { id, name: id, remote: definition, ...more });
  return openManager(browser, `${server.url}/manager/agents/${id}`);
}

async function ask(page: Page, words: string) {
  await field(page, "Message").fill(words);
  await field(page, "Message").press("Enter");
}

before(async () => {
  [model, remote, browser] = await Promise.all([startModel(), startRemoteAgent(), startBrowser()]);
  const models = { ...modelsOf(model), fast: modelsOf(model).default };
  server = await startTurnway({ models, keys, egress: { allow: ["127.0.0.1"] }, agents: [] });
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  remote.requests.length = 0;
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop(), model.stop(), remote.stop()]));

test("the form shows only the fields that apply to whoever answers", async () => {
  const page = await openManager(browser, `${server.url}/manager/new-agent`);
  const common = ["Answered by", "URL", "Headers"];
  const silence = "Give up after a silence of";
  const approvals = "Visitors decide its approvals";
  const retry = "A run is safe to repeat";
  for (const [protocol, labels, instructions] of [
    ["ag-ui", [...common, silence, approvals, retry], /as context/],
    ["ai-sdk", [...common, silence, approvals, retry], /Not used/],
    ["openai", [...common, "Model name", silence, retry], /Not used/],
    ["", ["Answered by", "Model"], /What the model is told/],
  ] as const) {
    await field(page, "Answered by").selectOption(protocol);
    await page
      .locator(".field", { has: field(page, "Instructions") })
      .getByText(instructions)
      .waitFor();
    assert.deepEqual(await labelsIn(page, "Who answers"), labels);
  }
});

test("each fault in a new remote agent is shown at its field", async () => {
  const page = await openManager(browser, `${server.url}/manager/new-agent`);
  await field(page, "Name").fill("Faulty");
  await field(page, "Answered by").selectOption("openai");
  for (const [label, text, error, mended] of [
    ["URL", "", /required/, ""],
    ["URL", "agent.example/run", /http:\/\/ or https:\/\//, remote.url],
    ["Headers", "X-Team: a\nBearer secret", /^Line 2 must be written as Name: value$/, ""],
    ["Headers", "X-Team: a\nx-team: b", /repeats the header x-team/, ""],
    ["Headers", "Host: elsewhere", /“Host” is set by the server/, ""],
    ["Headers", `X-Key: ${mask}`, /“X-Key” .*none is stored/, "X-Key: a:b"],
    ["Give up after a silence of", "1h", /at most 10m/, "30s"],
  ] as const) {
    await field(page, label).fill(text);
    await button(page, "Create agent").click();
    await assertFault(field(page, label), error);
    await field(page, label).fill(mended);
  }

  await field(page, "Model name").fill("support-1");
  await link(page, "Tools and flow").click();
  await yamlOf(page).fill("nodes:\n  - {id: start, type: start}");
  await button(page, "Create agent").click();
  await assertFault(yamlOf(page), /^Line 1: .*cannot have a flow/);
  await yamlOf(page).fill("");
  await button(page, "Create agent").click();
  await page.waitForURL("**/agents/faulty");
  const expected = { protocol: "openai", url: remote.url, headers: { "X-Key": mask }, timeout: "30s" };
  assert.deepEqual((await stored("faulty")).remote, { ...expected, model: "support-1" });

  await field(page, "Answered by").selectOption("ag-ui");
  await save(page);
  assert.deepEqual((await stored("faulty")).remote, { ...expected, protocol: "ag-ui" });
});

test("an agent made in the form answers in the preview, and keeps its secret across a save", async () => {
  const page = await openManager(browser, `${server.url}/manager/new-agent`);
  await field(page, "Name").fill("Orders");
  await field(page, "Answered by").selectOption("ai-sdk");
  await field(page, "URL").fill(remote.url.replace("/chat", "/wrong"));
  await field(page, "Headers").fill("Authorization: Bearer first");
  await button(page, "Create agent").click();
  await preview(page).getByText("Its other tools may run.").waitFor();
  assert.equal(await field(page, "Headers").inputValue(), `Authorization: ${mask}`);
  await ask(page, "Hello");
  await preview(page).getByText(/404/).waitFor();

  await field(page, "URL").fill(remote.url);
  await field(page, "Headers").fill(`Authorization: ${mask}\nX-Team: orders`);
  await save(page);
  remote.reply(...textChunks("Hello from **afar**."));
  await ask(page, "Hello again");
  await preview(page).getByText("Hello from afar.").waitFor();
  const sent = remote.requests.map(({ headers, turnway }) => [
    headers.authorization,
    headers["x-team"],
    turnway.preview,
  ]);
  assert.deepEqual(sent, [["Bearer first", "orders", true]]);
  await inspect(page, "remote-settings");

  await link(page, "All agents").click();
  const card = page.locator(".agent-card", { hasText: "Orders" });
  await card.getByText("Remote", { exact: true }).waitFor();
  await card.getByText(`Answered by ${new URL(remote.url).origin}`).waitFor();
  await inspect(page, "remote-list");
});

test("a save asks before it repeats runs, opens approvals or loses a secret", async () => {
  const page = await editing("moved");
  const dialog = page.getByRole("dialog");
  await field(page, "URL").fill("http://127.0.0.1:1/chat");
  await field(page, "A run is safe to repeat").check();
  await field(page, "Visitors decide its approvals").check();
  await button(page, "Save").click();
  await dialog.getByText(/stored Authorization header will be deleted.*http:\/\/127\.0\.0\.1:1 should get/).waitFor();
  await dialog.getByText(/may repeat what it did/).waitFor();
  await dialog.getByText(/can decide the remote agent’s approvals/).waitFor();
  await inspect(page, "remote-question");

  await button(dialog, "Open and save").click();
  await page.getByText("enter them again: remote.headers.Authorization").waitFor();
  assert.equal(await field(page, "Headers").inputValue(), "");
  const expected = { protocol: "ai-sdk", url: "http://127.0.0.1:1/chat", retry: true, visitorMayConfirm: true };
  assert.deepEqual((await stored("moved")).remote, expected);

  await field(page, "URL").fill(remote.url);
  await field(page, "Headers").fill("Authorization: Bearer second");
  await save(page);
});

test("a remote agent goes back to its model, whatever its hidden fields hold", async () => {
  const page = await editing("back", { model: "fast" });
  await field(page, "Headers").fill("not a header");
  await field(page, "Answered by").selectOption("");
  assert.equal(await field(page, "Model").inputValue(), "fast");
  await button(page, "Save").click();
  await page.getByRole("dialog").getByText("stored Authorization header will be deleted").waitFor();
  await button(page, "Save anyway").click();
  await page.getByText("Saved", { exact: true }).waitFor();

  const agent = await stored("back");
  assert.deepEqual([agent.remote, agent.model], [undefined, "fast"]);
  model.reply("The model speaks.");
  await ask(page, "Who is there?");
  await preview(page).getByText("The model speaks.").waitFor();
});

test("a remote block in the YAML makes or changes a remote agent, and then shows in the form", async () => {
  const page = await editing("pasted", { remote: undefined });
  await link(page, "Tools and flow").click();
  await yamlOf(page).fill(`remote:\n  url: ${remote.url}\n  protocol: grpc`);
  await button(page, "Save").click();
  await assertFault(yamlOf(page), /^Line 3: remote\.protocol/);
  await yamlOf(page).fill(`remote:\n  url: ${remote.url}\n  protocol: ai-sdk\n  headers: {X-Key: secret}`);
  await save(page);
  await page.getByText("The remote agent uses only its own tools").waitFor();
  assert.equal(await yamlOf(page).inputValue(), "");

  await yamlOf(page).fill("remote: {timeout: 45s}");
  await save(page);
  await link(page, "Settings").click();
  const labels = ["Answered by", "URL", "Headers", "Give up after a silence of"];
  const values = await Promise.all(labels.map((label) => field(page, label).inputValue()));
  assert.deepEqual(values, ["ai-sdk", remote.url, `X-Key: ${mask}`, "45s"]);
});

test("a session shows the agent's own tools and sources, and its approval is a review", async () => {
  const page = await editing("refunds", { public: true });
  remote.reply(
    { type: "tool-input-available", toolCallId: "a", toolName: "find_order", input: { order: 1042 } },
    { type: "tool-output-available", toolCallId: "a", output: { state: "delivered" } },
    { type: "source-url", sourceId: "s", url: "https://shop.example/returns", title: "Returns policy" },
    ...textChunks("I can refund that."),
    { type: "tool-input-available", toolCallId: "b", toolName: "refund", input: { cents: 7900 } },
    { type: "tool-approval-request", toolCallId: "b", approvalId: "approval" },
  );
  const sessionId = await visit(page, "refunds", "Kim", "Refund order 1042");
  await page.goto(`${server.url}/manager/sessions/refunds/${encodeURIComponent(sessionId)}`);

  const review = page.getByRole("region", { name: /^Review of refund/ });
  await review.getByText("7900").waitFor();
  await review.getByText("The remote agent needs approval").waitFor();
  const step = (tool: string) =>
    conversation(page).locator("details", { has: page.locator(`summary code:text-is("${tool}")`) });
  await step("refund").getByText("Needs a decision").waitFor();
  assert.match(await step("find_order").innerText(), /Done\s+Remote/);
  await conversation(page).getByText("The remote agent named 1 source").click();
  await conversation(page).getByText("Returns policy").waitFor();
  await inspect(page, "remote-session");
  await button(page, "Steps").click();
  await step("find_order").waitFor({ state: "detached" });
  assert.ok(await step("refund").isVisible());
  await button(page, "Steps").click();

  remote.reply({ type: "tool-output-available", toolCallId: "b", output: { ok: true } }, ...textChunks("Refunded."));
  await button(review, "Confirm").click();
  await conversation(page).getByText("Refunded.").waitFor();
  await step("refund").getByText("Done").waitFor();
  assert.match(JSON.stringify(remote.requests.at(-1)?.messages), /"approved":true/);

  remote.reply(
    { type: "tool-input-available", toolCallId: "c", toolName: "send_label", input: {} },
    { type: "error", errorText: "out of labels" },
  );
  await assert.rejects(visit(page, "refunds", "Kim", "And a label"));
  await conversation(page).getByText("The remote agent began it, and gave no result").waitFor();
  assert.doesNotMatch(await conversation(page).innerText(), /Remote (started|ended)|knowledge|idempotency/);
});

test("an interrupt's message is shown as text beside its call", async (t) => {
  const message = "This account is <b>flagged</b>.\nCheck it first.";
  const interrupts = [{ id: "i", reason: "tool_call", toolCallId: "c", message }];
  const events = [
    { type: "TOOL_CALL_CHUNK", toolCallId: "c", toolCallName: "refund", delta: '{"cents":7900}' },
    { type: "RUN_FINISHED", outcome: { type: "interrupt", interrupts } },
  ];
  const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const { url, stop } = await listen(createServer((_, response) => response.end(stream)));
  t.after(stop);

  const page = await editing("flagging", { public: true, remote: { protocol: "ag-ui", url } });
  const sessionId = await visit(page, "flagging", "Kim", "Refund me");
  await page.goto(`${server.url}/manager/sessions/flagging/${encodeURIComponent(sessionId)}`);
  const review = page.getByRole("region", { name: /^Review of refund/ });
  await review.getByText("7900").waitFor();
  assert.ok((await review.innerText()).includes(message));
  await inspect(page, "remote-message");
});
