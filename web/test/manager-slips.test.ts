// An operator's click does what they aimed at, whatever others do meanwhile.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Decision, Review } from "../client";
import {
  aimAt,
  eventually,
  gate,
  modelsOf,
  screenshot,
  startBrowser,
  startModel,
  startTurnway,
  type Model,
  type Turnway,
} from "./harness";
import { button, inspect, keyOf, keys, openManager, pageFaults, rows } from "./manager";

let server: Turnway;
let browser: Browser;
let model: Model;
const asBo = <T>(route: string, body?: object) => server.api<T>(keyOf("bo"), route, body);
const refund = (order: string) => ({ tool: "refund", args: { order } });
const card = (page: Page, order: string) => page.getByRole("region", { name: /^Review of/ }).filter({ hasText: order });

before(async () => {
  model = await startModel();
  const tools = [
    { name: "refund", type: "command", parameters: { type: "object", properties: { order: { type: "string" } } } },
  ];
  const agents = ["support", "sales"].map((id) => ({ id, owner: "ana", sharing: { editors: ["bo"] }, tools }));
  [server, browser] = await Promise.all([startTurnway({ models: modelsOf(model), keys, agents }), startBrowser()]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  model.reset();
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop(), model.stop()]));

async function pending(id: string): Promise<Review[]> {
  return (await asBo<{ pendingReviews?: Review[] }>(`GET /support/sessions/${id}`)).pendingReviews ?? [];
}

const pendingOrders = async (id: string) => (await pending(id)).map(({ args }) => args?.order);

async function openReviews(id: string, ...orders: string[]): Promise<Page> {
  model.reply(...orders.map(refund));
  await asBo("POST /support/sessions", { sessionId: id });
  await asBo(`POST /support/sessions/${id}/events`, { type: "user_message", data: { text: "Refund these" } });
  await eventually("the reviews", async () => (await pending(id)).length === orders.length);
  return openManager(browser, `${server.url}/manager/sessions/support/${id}`);
}

async function boDecides(id: string, order: string, decision: Decision) {
  const review = (await pending(id)).find(({ args }) => args?.order === order);
  await asBo(`POST /support/sessions/${id}/toolCalls/${review?.callId}/${decision}`);
}

test("a card that another operator decides keeps its place, and so does the other card", async () => {
  const page = await openReviews("two", "A1", "B2");
  const upper = await aimAt(button(card(page, "A1"), "Confirm"));
  const lower = await aimAt(button(card(page, "B2"), "Confirm"));
  await page.mouse.move(...lower);
  await boDecides("two", "B2", "confirm");
  await card(page, "B2").waitFor({ state: "detached" });
  await page.mouse.click(...lower);
  assert.deepEqual(await aimAt(button(card(page, "A1"), "Confirm")), upper);
  assert.deepEqual(await pendingOrders("two"), ["A1"]);
  await page.getByText("Confirmed by bo").waitFor();
  await inspect(page, "decided");

  model.reply("Both are done.");
  await button(page, "Confirm").click();
  await page.getByText("Confirmed by ana").waitFor();
  await page.mouse.move(0, 0);
  await page.getByText("Confirmed by bo").waitFor({ state: "detached" });
});

test("the next review takes neither the place nor the refusal of the last", async () => {
  const page = await openReviews("next", "A1");
  const point = await aimAt(button(page, "Confirm"));
  const [boHasDecided, nextReview] = [gate(), gate()];
  await page.route("**/confirm", (route) => boHasDecided.then(() => route.continue()));
  await page.mouse.click(...point);
  model.reply(nextReview, refund("B2"));
  await boDecides("next", "A1", "reject");
  boHasDecided.open();
  await page.getByRole("alert").getByText("already decided").waitFor();
  await screenshot(page, "manager-too-late");

  nextReview.open();
  assert.notDeepEqual(await aimAt(button(card(page, "B2"), "Confirm")), point);
  assert.equal(await page.getByText("already decided").count(), 0);
  await page.mouse.click(...point);
  assert.deepEqual(await pendingOrders("next"), ["B2"]);
});

test("decided cards do not keep the next review out of sight, even under the mouse", async () => {
  const page = await openReviews("many", "A1", "B2", "C3");
  await page.setViewportSize({ width: 1280, height: 500 });
  await boDecides("many", "A1", "reject");
  await boDecides("many", "B2", "reject");
  model.reply(refund("D4"));
  await button(card(page, "C3"), "Confirm").click();
  await card(page, "D4").waitFor();

  await page.getByText("Confirmed by ana").waitFor({ state: "detached" });
  await page.mouse.click(...(await aimAt(button(card(page, "D4"), "Confirm"))));
  await eventually("the decision", async () => (await pending("many")).length === 0);
});

test("a dialog's button waits when it appears, and then works", async () => {
  const page = await openReviews("dialog", "A1");
  await card(page, "A1").waitFor();
  // The page's timers stand still, so that a slow machine cannot outlast the wait.
  await page.clock.pauseAt(Date.now() + 1000);
  await button(page, "Cancel").click();
  await button(page, "Cancel session").click({ force: true });
  assert.equal(await button(page, "Cancel session").isDisabled(), true);
  assert.deepEqual(await pendingOrders("dialog"), ["A1"]);

  await page.clock.resume();
  await button(page, "Cancel session").click();
  await page.getByText("Closed without a decision").waitFor();
});

test("an Enter that is held down opens the reason, and does not reject", async () => {
  const page = await openReviews("held", "A1");
  await button(page, "Reject…").focus();
  await page.keyboard.down("Enter");
  await page.getByLabel("Reason").waitFor();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await button(page, "Back").click();
  assert.deepEqual(await pendingOrders("held"), ["A1"]);
});

test("rows keep their places while the mouse is on the list", async () => {
  const create = (name: string) => asBo("POST /sales/sessions", { sessionId: name, inputs: { userName: name } });
  await create("Ada");
  await create("Ben");
  const page = await openManager(browser, `${server.url}/manager?agent=sales`);
  const names = async () => (await rows(page).locator("strong").allTextContents()).join();
  const point = await aimAt(rows(page).filter({ hasText: "Ben" }).getByRole("link"));
  await page.mouse.move(...point);
  await create("Cleo");
  await rows(page).filter({ hasText: "Cleo" }).waitFor();
  assert.equal(await names(), "Ben,Ada,Cleo");
  await page.mouse.click(...point);
  await page.getByRole("heading", { name: "Ben" }).waitFor();

  await page.mouse.move(900, 400);
  await eventually("the true order", async () => (await names()) === "Cleo,Ben,Ada");
});
