// Agent Manager beside the widget, on the demo as it ships.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { eventually, startBrowser, startTurnway, type Turnway } from "./harness";
import {
  button,
  conversation,
  demoKey,
  exported,
  inspect,
  link,
  newPage,
  openManager,
  openShop,
  pageFaults,
  rows,
  signIn,
  titled,
} from "./manager";

let server: Turnway;
let browser: Browser;
let key: string;
before(async () => {
  [server, browser] = await Promise.all([startTurnway(), startBrowser()]);
  key = await demoKey(server);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop()]));

test("a wrong key is refused, a good one is kept for the tab, and signing out forgets it", async () => {
  const page = await newPage(browser);
  await page.goto(`${server.url}/manager`);
  await page.getByLabel("API key").fill("not-a-key-of-this-server");
  await button(page, "Sign in").click();
  await page.getByRole("alert").getByText(/key/).waitFor();
  await inspect(page, "sign-in");

  await signIn(page, ` ${key} `);
  await page.reload();
  await page.getByText("No sessions yet").waitFor();
  await inspect(page, "no-sessions");
  assert.equal(await page.evaluate(() => localStorage.length), 0);

  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("API key").waitFor();
});

test("a refund confirmed in Agent Manager appears in the widget", async () => {
  const manager = await openManager(browser, `${server.url}/manager`, key);
  const shop = await newPage(browser);
  const say = await openShop(shop, server);
  await say("Refund order A1001");

  await titled(manager, /^\(1\) /);
  await rows(manager).filter({ hasText: "Needs a decision" }).click();
  const review = manager.getByRole("region", { name: /^Review of refund_order/ });
  await review.waitFor();
  assert.deepEqual(await review.locator("dt, dd").allTextContents(), ["order", "A1001", "cents", "7900"]);
  await conversation(manager).getByText("find_order").waitFor();
  await inspect(manager, "review");

  await button(review, "Confirm").dblclick();
  await shop.getByRole("dialog").locator(".tw-bubble", { hasText: "the refund of $79" }).waitFor();
  await conversation(manager).getByText("is approved").waitFor();
  await conversation(manager).getByText("admin confirmed refund_order").waitFor();
  await titled(manager, /^Visitor/);
  assert.equal(await review.count(), 0);
  const { events } = await exported(manager);
  assert.deepEqual(
    events.map(({ seq }) => seq),
    events.map((_, i) => i + 1),
  );
  assert.equal(events.filter(({ type }) => type === "review_decision").length, 1);

  await say("Refund order A1002");
  await button(review, "Reject…").click();
  await review.getByLabel("Reason").fill("It has not arrived yet");
  await button(review, "Reject").click();
  await shop.getByRole("dialog").locator(".tw-bubble", { hasText: "was not approved" }).waitFor();
  await conversation(manager).getByText("rejected refund_order: It has not arrived yet").waitFor();

  await say("Refund order A1003");
  await review.waitFor();
  await button(manager, "Cancel").click();
  await inspect(manager, "cancel");
  await button(manager, "Cancel session").click();
  await review.waitFor({ state: "detached" });
  await rows(manager).filter({ hasText: "Cancelled" }).waitFor();
});

test("a person takes over, replies and hands back", async () => {
  const manager = await openManager(browser, `${server.url}/manager`, key);
  const shop = await newPage(browser);
  const say = await openShop(shop, server);
  const bubble = (text: string) => shop.getByRole("dialog").locator(".tw-bubble", { hasText: text });
  await say("I want to talk to a person");

  await rows(manager).filter({ hasText: "Wants a person" }).click();
  await bubble("A person will reply here").waitFor();
  await button(manager, "Take over").click();
  const reply = manager.getByRole("textbox", { name: "Reply" });
  await reply.fill("Hello, this is the team. How can I help?");
  await link(manager, "Agents").click();
  await manager.getByRole("heading", { name: "Agents", exact: true }).waitFor();
  await manager.goBack();
  await reply.press("Enter");
  await bubble("this is the team").waitFor();
  await eventually("the box to empty", async () => (await reply.inputValue()) === "");

  await say("Show me backpacks");
  await conversation(manager).getByText("Show me backpacks", { exact: true }).waitFor();
  await titled(manager, /^\(1\) /);
  await rows(manager).filter({ hasText: "Waiting for admin" }).waitFor();
  assert.equal((await exported(manager)).events.at(-1)?.type, "user_message", "the agent must stay silent");
  await inspect(manager, "takeover");

  await button(manager, "Hand back").click();
  await bubble("Here is what I found").waitFor();
  await conversation(manager).locator(".tw-card").getByText("Ridge Daypack").waitFor();
  assert.equal(await reply.count(), 0);
  assert.equal(await bubble("this is the team").count(), 1);
});

test("the demo agent is read-only, and a copy of it can be changed", async () => {
  const page = await openManager(browser, `${server.url}/manager/agents/demo`, key);
  assert.equal(await page.getByLabel("Instructions").isEditable(), false);
  assert.equal(await button(page, "Save").count(), 0);
  await page.getByRole("textbox", { name: "Message", exact: true }).fill("Refund order A1001");
  await button(page, "Send").click();
  await conversation(page).getByText("Skipped in preview").waitFor();
  await conversation(page).getByText("nothing was paid").waitFor();
  await inspect(page, "read-only");

  await link(page, "Make an editable copy").click();
  await button(page, "Create agent").click();
  await page.waitForURL("**/agents/demo-copy");
  assert.equal(await page.getByLabel("Instructions").isEditable(), true);
  type Definition = { tools: unknown; objects: unknown; public?: boolean };
  const [original, copy] = await Promise.all(
    ["demo", "demo-copy"].map((id) => server.api<Definition>(key, `GET /agents/${id}`)),
  );
  assert.deepEqual([copy?.tools, copy?.objects, copy?.public], [original?.tools, original?.objects, undefined]);
  await link(page, "Agents").click();
  await inspect(page, "agents");
});
