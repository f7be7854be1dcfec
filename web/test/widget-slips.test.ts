// A visitor's click does what they aimed at, and a number is stored as they typed it.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import type { Review, SessionEvent } from "../client";
import { aimAt, assertAccessible, desktop, eventually, gate, phone, screenshot } from "./harness";
import {
  bubbles,
  greeting,
  identify,
  key,
  says,
  settled,
  shown,
  text,
  tokenFor,
  type,
  useShop,
  visitorSecret,
} from "./site";

const shop = useShop({
  visitorSecret,
  tools: ["open_cart", "empty_cart"].map((name) => ({ name, type: "command", visitorMayConfirm: true })),
});

const choice = (name: string) => ({
  type: "choice",
  payload: { buttons: [{ name, request: { type: "text", payload: { message: name } } }] },
});

async function pendingReviews(): Promise<Review[]> {
  return (await shop.turnway.api<{ pendingReviews: Review[] }>(key, `GET ${await shop.latestSession()}`))
    .pendingReviews;
}

test("a card that someone else decides keeps its place", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply({ tool: "open_cart", args: {} }, { tool: "empty_cart", args: {} });
  await type(page, "Both, please");
  const confirms = page.getByRole("button", { name: "Confirm" });
  await confirms.nth(1).waitFor();
  await settled(page);
  const lower = await aimAt(confirms.last());
  const upper = await aimAt(confirms.first());

  const [first, second] = await pendingReviews();
  await shop.turnway.api(key, `POST ${await shop.latestSession()}/toolCalls/${first?.callId}/reject`);
  await confirms.nth(1).waitFor({ state: "detached" });
  await page.mouse.click(...upper);
  assert.deepEqual(await aimAt(confirms), lower);
  assert.deepEqual(await pendingReviews(), [second]);
  await shown(page, "Declined");
  await screenshot(page, "widget-decided");
  await assertAccessible(page);
});

test("a renewed token leaves each card as it was", async () => {
  const page = await shop.visit({ open: "", token: tokenFor("kim") });
  const subscribing = gate();
  let isRenewed = false;
  // The watch of the renewed token is never answered.
  await page.routeWebSocket(/\/watch/, (socket) => (isRenewed ? subscribing.open() : void socket.connectToServer()));
  await page.reload();
  await shown(page, greeting);
  shop.model.reply({ tool: "open_cart", args: {} }, { tool: "empty_cart", args: {} });
  await type(page, "Both, please");
  await page.getByRole("button", { name: "Confirm" }).first().click();
  await shown(page, "Confirmed");

  isRenewed = true;
  await identify(page, tokenFor("kim", 900));
  await subscribing;
  assert.deepEqual(await page.locator(".outcome").allInnerTexts(), ["Confirmed"]);
});

test("decided cards do not keep the next one out of sight", async () => {
  const page = await shop.visit({ open: "" }, { ...phone, viewport: { width: 390, height: 400 } });
  await shown(page, greeting);
  const call = { tool: "open_cart", args: {} };
  shop.model.reply(call, call, call);
  shop.model.reply({ tool: "empty_cart", args: {} });
  await type(page, "All of them");
  await aimAt(page.getByRole("button", { name: "Confirm" }).nth(2));
  for (const { callId } of await pendingReviews()) {
    await shop.turnway.api(key, `POST ${await shop.latestSession()}/toolCalls/${callId}/reject`);
  }

  const next = page.locator(".review", { hasText: "empty cart" });
  await next.waitFor();
  await eventually("the decided cards to go", async () => (await page.locator(".decided").count()) === 0);
  assert.ok(((await next.boundingBox())?.y ?? 0) > 0);
});

/** Fills the log, and returns what makes the button "Cancel it" take the place of "Keep it", at height y. */
async function twoChoices(page: Page): Promise<(y: number) => Promise<void>> {
  await shown(page, greeting);
  const rest = gate();
  const start = JSON.stringify([text("A line.\n\n".repeat(30)), choice("Keep it")]).slice(0, -1);
  shop.model.reply(start, rest, `,${JSON.stringify(text("Or:"))},${JSON.stringify(choice("Cancel it"))}`, gate());
  await type(page, "My order");
  return async (y) => {
    rest.open();
    const next = page.getByRole("button", { name: "Cancel it" });
    await eventually("the log to follow", async () => ((await next.boundingBox())?.y ?? Infinity) < y);
  };
}

test("a quick reply that streams in under the mouse waits, but the keyboard does not", async () => {
  const page = await shop.visit();
  const stream = await twoChoices(page);
  const point = await aimAt(page.getByRole("button", { name: "Keep it" }));
  // The page's timers stand still, so that a slow machine cannot outlast the wait.
  await page.clock.pauseAt(Date.now() + 1000);
  await stream(point[1]);
  await page.mouse.click(...point);
  assert.equal(await page.getByRole("button", { name: "Cancel it" }).isDisabled(), true);
  await page.getByRole("button", { name: "Keep it" }).press("Enter");

  await page.clock.resume();
  await shown(page, "Or:");
  const sent = (await bubbles(page)).filter((said) => said.endsWith(" it"));
  assert.deepEqual(sent, ["Keep it"]);
});

test("a touch that began before a button arrived does not press it", async () => {
  const page = await shop.visit({ open: "" }, { ...desktop, hasTouch: true });
  const stream = await twoChoices(page);
  const [x, y] = await aimAt(page.getByRole("button", { name: "Keep it" }));
  const device = await page.context().newCDPSession(page);
  await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
  await stream(y);

  // Browsers differ in how long a touch still counts as a tap, so the test sends the tap's click itself.
  const cancel = page.getByRole("button", { name: "Cancel it", disabled: false });
  await cancel.dispatchEvent("click", { detail: 1 });
  await device.send("Input.dispatchTouchEvent", { type: "touchCancel", touchPoints: [] });
  assert.ok(!(await bubbles(page)).includes("Cancel it"));
  await cancel.tap();
  await page.locator(".tw-bubble", { hasText: "Cancel it" }).waitFor();
});

async function askForNumbers(page: Page, answers: Record<string, string>) {
  await shown(page, greeting);
  const fields = Object.keys(answers).map((id) => ({ id, label: id, type: "number" }));
  shop.model.reply(JSON.stringify([{ type: "form", payload: { fields } }]));
  shop.model.reply(says(text("Thank you.")));
  await type(page, "Track it");
  for (const [label, typed] of Object.entries(answers)) await page.getByLabel(label).pressSequentially(typed);
  await page.locator(".tw-submit").click();
}

async function storedValues(): Promise<unknown[]> {
  const path = `GET ${await shop.latestSession()}/events?after=0`;
  const { data } = await shop.turnway.api<{ data: SessionEvent[] }>(key, path);
  const answers = data.flatMap(
    (event) => (event.type === "user_message" && event.data.submission?.submittedData) || [],
  );
  return answers.map(({ value }) => value);
}

test("a number field keeps what was typed, or refuses it", async () => {
  const page = await shop.visit();
  const kept = {
    Parcel: "00340434161094042557",
    Phone: "+447700900123",
    Serial: "9007199254740993",
    Ratio: "0.1234567890123456789",
  };
  await askForNumbers(page, { ...kept, Price: "12,5" });
  await shown(page, "Enter a number, like 1200 or 3.5.");
  await screenshot(page, "widget-number-refused");
  await page.getByLabel("Price").fill("12.50");
  await page.locator(".tw-submit").click();
  await shown(page, "Thank you.");

  assert.deepEqual(await storedValues(), [...Object.values(kept), 12.5]);
  assert.deepEqual(await page.locator("dd").allInnerTexts(), [...Object.values(kept), "12.5"]);
  assert.match(JSON.stringify(shop.model.requests.at(-1)), /Parcel: 00340434161094042557/);
});

test("a decimal comma is read where the browser's language has one", async () => {
  const page = await shop.visit({ open: "" }, { ...desktop, locale: "de-DE" });
  await askForNumbers(page, { Preis: "12,5" });
  await shown(page, "Thank you.");
  assert.deepEqual(await storedValues(), [12.5]);
});

test("a point that may group thousands is refused", async () => {
  const page = await shop.visit({ open: "" }, { ...desktop, locale: "de-DE" });
  await askForNumbers(page, { Preis: "1.200" });
  await shown(page, "Enter a number, like 1200 or 3.5.");
  await page.getByLabel("Preis").fill("1,200");
  await page.locator(".tw-submit").click();
  await shown(page, "Thank you.");
  assert.deepEqual(await storedValues(), [1.2]);
});

test("full-width digits are read", async () => {
  const page = await shop.visit({ open: "" }, { ...desktop, locale: "ja-JP" });
  await askForNumbers(page, { Price: "－１２．５", Code: "０１２", Ratio: "1.200" });
  await shown(page, "Thank you.");
  assert.deepEqual(await storedValues(), [-12.5, "012", 1.2]);
});
