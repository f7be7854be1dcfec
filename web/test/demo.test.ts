import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import {
  assertAccessible,
  desktop,
  eventually,
  newProfile,
  phone,
  screenshot,
  startBrowser,
  startTurnway,
} from "./harness";
import { settled } from "./site";

let browser: Browser;
before(async () => (browser = await startBrowser()));
after(() => browser.close());

test("the demo page is a shop with a working chat, and leads to Agent Manager", async (t) => {
  const turnway = await startTurnway();
  t.after(() => turnway.stop());
  for (const [look, device] of Object.entries({ desktop, phone, dark: { ...desktop, colorScheme: "dark" as const } })) {
    const profile = await newProfile(browser, device);
    const page = await profile.newPage();
    const errors: string[] = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await page.goto(turnway.url);
    await (device === phone ? page.getByRole("button", { name: "Open chat" }) : page.locator(".tw-bubble")).waitFor();
    await screenshot(page, `demo-${look}`);
    assert.equal(await page.getByRole("link", { name: "Open Agent Manager" }).getAttribute("href"), "/manager");
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await assertAccessible(page);

    await page.getByRole("main").getByRole("button", { name: "Show me backpacks" }).click();
    await page.locator(".tw-card").getByText("Ridge Daypack").waitFor();
    await settled(page);
    await eventually("every picture", () =>
      page.locator("img").evaluateAll((all: HTMLImageElement[]) => all.every((one) => one.naturalWidth > 0)),
    );
    await screenshot(page, `demo-${look}-chat`);
    assert.deepEqual(errors, []);
    await profile.close();
  }
});

test("without the demo agent, the page says what to do", async (t) => {
  const turnway = await startTurnway({ models: { default: { provider: "demo" } }, agents: [{ id: "support" }] });
  t.after(() => turnway.stop());
  const page = await (await newProfile(browser)).newPage();
  await page.goto(turnway.url);
  await page.getByText("This server has no public agent named demo").waitFor();
  await screenshot(page, "demo-setup");
  await assertAccessible(page);
});
