// After a sign-out, the next person at the browser finds nothing of the customer.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { eventually, gate, screenshot } from "./harness";
import { startLink } from "./loopback";
import {
  composer,
  greeting,
  identify,
  key,
  picture,
  says,
  settled,
  shown,
  showsOnly,
  text,
  tokenFor,
  type,
  useShop,
  visitorSecret,
} from "./site";

const shop = useShop({ visitorSecret });
const storageOf = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));

async function exchange(page: Page, question: string) {
  shop.model.reply(says(text(`About ${question}`)));
  await type(page, question);
  await shown(page, `About ${question}`);
  await settled(page);
}

/** Opens the site as a customer who has chatted. */
async function visitAs(customer: string, data: Record<string, string> = {}): Promise<Page> {
  const page = await shop.visit({ open: "", token: tokenFor(customer), ...data });
  await shown(page, greeting);
  await exchange(page, "my order");
  return page;
}

async function secondTab(page: Page, script = ""): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.addInitScript(script);
  await tab.goto(page.url());
  await shown(tab, greeting);
  return tab;
}

function withoutToken(page: Page): string {
  const address = new URL(page.url());
  address.searchParams.delete("token");
  return address.href;
}

for (const [change, next] of [
  ["signing out", null],
  ["another customer", "next"],
] as const) {
  test(`${change} clears the draft, the picture and both chats, in every tab`, async () => {
    const customer = `customer-before-${next}`;
    const page = await shop.visit();
    await shown(page, greeting);
    await exchange(page, "a private matter");
    const anonymousId = /[0-9a-f]{32}/.exec(await storageOf(page))?.[0] ?? "";
    const [anonymousTab, signedTab] = [await secondTab(page), await secondTab(page)];
    for (const tab of [page, signedTab]) await identify(tab, tokenFor(customer));
    await showsOnly(page, greeting);
    await exchange(page, "my order");

    const tabs = [page, anonymousTab, signedTab];
    for (const tab of tabs) {
      await composer(tab).fill("My card ends in 4242");
      await tab.locator(".composer input").setInputFiles(picture("mug.png"));
      await tab.locator(".attachments img").waitFor();
    }

    await identify(page, next && tokenFor(next));
    for (const tab of tabs) {
      await showsOnly(tab, greeting);
      assert.equal(await composer(tab).inputValue(), "");
      assert.equal(await tab.locator(".attachments img").count(), 0);
      assert.doesNotMatch(await storageOf(tab), new RegExp(`${customer}|${anonymousId}`));
    }

    await screenshot(page, "widget-signed-out");
    await exchange(signedTab, "the weather");
    assert.doesNotMatch(JSON.stringify(shop.model.requests.at(-1)), /my order|private matter/);
    await identify(page, tokenFor(customer));
    await showsOnly(page, greeting, "my order", "About my order");
  });
}

test("identify(null) keeps an anonymous visitor's chat, and a renewed token keeps the draft", async () => {
  const page = await visitAs("ann");
  await composer(page).fill("Half a thought");
  await identify(page, tokenFor("ann", 900));
  assert.equal(await composer(page).inputValue(), "Half a thought");

  // The sign-out is a page load, so this widget never had the token.
  const other = await secondTab(page);
  await page.goto(withoutToken(page));
  await identify(page, null);
  for (const tab of [other, page]) await showsOnly(tab, greeting);

  await exchange(page, "opening hours");
  await page.reload();
  await identify(page, null);
  await showsOnly(page, greeting, "opening hours", "About opening hours");
});

test("an unsent message is dropped, also by a tab that was on another site", async (t) => {
  const link = await startLink(shop.turnway.port);
  t.after(link.stop);
  const page = await visitAs("bea", { from: link.url });
  const [away, address] = [await secondTab(page), page.url()];
  link.mode = "down";
  link.cut();
  for (const tab of [page, away]) {
    await type(tab, "Never sent");
    await shown(tab, "Never sent");
  }

  await away.goto("about:blank");
  await identify(page, null);
  link.mode = "up";
  await showsOnly(page, greeting);
  assert.doesNotMatch(await storageOf(page), /Never sent/);

  await away.goto(address);
  await showsOnly(away, greeting, "my order", "About my order");
  assert.doesNotMatch(await storageOf(away), /Never sent/);
});

test("a form's upload is stopped, and the unread count goes", async () => {
  const page = await visitAs("cat");
  const fields = [{ id: "proof", type: "file", label: "Receipt" }];
  shop.model.reply(JSON.stringify([{ type: "form", payload: { fields } }]));
  await type(page, "A return");
  await page.getByLabel("Receipt").setInputFiles(picture("mug.png"));
  const uploading = gate();
  await page.route("**/uploads?*", () => uploading.open());
  await page.locator(".tw-submit").click();
  await uploading;

  await page.getByRole("button", { name: "Close chat" }).click();
  const session = await shop.latestSession();
  await shop.turnway.api(key, `POST ${session}/takeover`);
  await shop.turnway.api(key, `POST ${session}/reply`, { text: "Hello, Cat." });
  await page.getByRole("button", { name: "Open chat. Unread: 1" }).waitFor();

  const [stopped] = await Promise.all([page.waitForEvent("requestfailed"), identify(page, null)]);
  assert.match(stopped.url(), /uploads/);
  await page.getByRole("button", { name: "Open chat", exact: true }).waitFor();
  assert.doesNotMatch(await page.locator(".root").innerHTML(), /Receipt|Hello, Cat/);
});

test("a tab that missed the event signs out when it wakes, and sends nothing before that", async () => {
  const page = await visitAs("dan");
  const deaf = "addEventListener('storage', (event) => event.stopImmediatePropagation(), true)";
  const [restored, resumed, typing] = [
    await secondTab(page, deaf),
    await secondTab(page, deaf),
    await secondTab(page, deaf),
  ];
  await composer(typing).fill("As Dan");
  await identify(page, null);
  for (const tab of [restored, resumed, typing]) {
    await eventually("the storage to change", () => tab.evaluate(() => !JSON.stringify(localStorage).includes("dan")));
  }

  await restored.evaluate(() => dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true })));
  await resumed.evaluate(() => document.dispatchEvent(new Event("resume")));
  await composer(typing).press("Enter");
  for (const tab of [restored, resumed, typing]) await showsOnly(tab, greeting);
  assert.equal(shop.model.requests.length, 1);
});

test("the Back button does not sign the customer in again", async () => {
  const page = await visitAs("eve");
  await page.goto(withoutToken(page));
  await identify(page, null);
  await page.goBack();
  await showsOnly(page, greeting);
});

test("other tabs sign out when the page also clears the storage", async () => {
  const page = await visitAs("flo");
  const other = await secondTab(page);
  await page.evaluate(() => {
    window.Turnway?.identify(null);
    localStorage.clear();
  });
  await showsOnly(other, greeting);
});

test("other tabs sign out where storage is refused", async () => {
  const page = await visitAs("gil");
  const refuse =
    "for (const area of ['localStorage', 'sessionStorage']) Object.defineProperty(window, area, { get() { throw new Error('refused') } })";
  const [one, other] = [await secondTab(page, refuse), await secondTab(page, refuse)];
  await identify(one, null);
  for (const tab of [one, other, page]) await showsOnly(tab, greeting);
});
