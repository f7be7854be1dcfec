// What the tests of Agent Manager share.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import type { SessionEvent, SessionSummary } from "../client";
import { assertAccessible, desktop, eventually, newProfile, phone, screenshot, type Turnway } from "./harness";

export const keyOf = (user: string) => `key-of-${user}-0123456789`;
export const keys = ["ana", "bo", "cy"].map((user) => ({ user, key: keyOf(user), admin: user === "ana" }));

/** Uncaught errors and violations of the page's policy, which no test may cause. */
export const pageFaults: string[] = [];

export async function newPage(browser: Browser, options?: BrowserContextOptions): Promise<Page> {
  const page = await (await newProfile(browser, options)).newPage();
  page.on("pageerror", (error) => pageFaults.push(error.stack ?? error.message));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && pageFaults.push(message.text()),
  );
  return page;
}

export async function signIn(page: Page, key: string) {
  await page.getByLabel("API key").fill(key);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("navigation", { name: "Main" }).waitFor();
}

export async function openManager(
  browser: Browser,
  address: string,
  key = keyOf("ana"),
  options?: BrowserContextOptions,
): Promise<Page> {
  const page = await newPage(browser, options);
  await page.goto(address);
  await signIn(page, key);
  return page;
}

/** The demo prints its admin key on the first run. */
export async function demoKey(server: Turnway): Promise<string> {
  return eventually("the admin key", () => /\btwk_\S+/.exec(server.output())?.[0]);
}

/** Opens the demo's shop, and returns what types into its widget. */
export async function openShop(page: Page, server: Turnway) {
  await page.goto(server.url);
  await page.waitForFunction(() => window.Turnway);
  await page.evaluate(() => window.Turnway?.open());
  await page.getByRole("dialog").getByText("Welcome to").first().waitFor();
  return async (text: string) => {
    const box = page.getByRole("textbox", { name: "Message", exact: true });
    await box.fill(text);
    await box.press("Enter");
  };
}

/** A visitor's turn, sent by the browser client from a page of the server. Returns the session's listed id. */
export function visit(page: Page, agentId: string, name: string, prompt: string, origin?: string): Promise<string> {
  const request = { agentId, convoId: `${name}-0123456789abcdef`, prompt, lightConvoData: { userName: name, origin } };
  return page.evaluate(
    `import("/client.js").then((client) => client.interact(location.origin, ${JSON.stringify(request)})).then((end) => end.sessionId)`,
  );
}

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const rows = (page: Page) => page.getByRole("region", { name: "Sessions" }).getByRole("listitem");
export const conversation = (page: Page) => page.getByRole("group", { name: "Conversation" });
export const titled = (page: Page, title: RegExp) =>
  eventually(`the title ${title}`, async () => title.test(await page.title()));

/** Saves an agent. `verb` is the button of the question that the save is expected to ask. */
export async function save(page: Page, verb?: string) {
  await button(page, "Save").click();
  if (verb) await button(page.getByRole("dialog"), verb).click();
  await page.getByText("Saved", { exact: true }).waitFor();
}

/** Waits until the control has the focus, is marked invalid and is described by the error. */
export async function assertFault(control: Locator, error: RegExp) {
  await control.and(control.page().locator('[aria-invalid="true"]:focus')).waitFor();
  const id = (await control.getAttribute("aria-describedby"))?.split(" ")[0];
  assert.match(await control.page().locator(`[id="${id}"]`).innerText(), error);
}

export async function exported(page: Page): Promise<{ text: string; session: SessionSummary; events: SessionEvent[] }> {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  assert.match(download.suggestedFilename(), /^[\w.-]+\.json$/);
  const text = await readFile(await download.path(), "utf8");
  return { text, ...(JSON.parse(text) as { session: SessionSummary; events: SessionEvent[] }) };
}

/** Checks a view on a dark phone and a light desktop: no serious axe-core finding, and nothing wider than the screen. */
export async function inspect(page: Page, name: string) {
  for (const [size, { viewport }] of Object.entries({ phone, desktop })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      if ((size === "phone") === (colorScheme === "dark")) await assertAccessible(page);
      await screenshot(page, `manager-${name}-${size}-${colorScheme}`);
    }

    assert.equal(
      await page.evaluate(() => document.documentElement.scrollWidth),
      viewport.width,
      `${name} overflows a ${size}`,
    );
  }
}
