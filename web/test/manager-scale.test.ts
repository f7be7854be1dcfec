// Agent Manager with many sessions, and with a long one.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { eventually, startBrowser, startTurnway, type Turnway } from "./harness";
import { button, conversation, exported, keyOf, keys, openManager, pageFaults, rows, titled } from "./manager";

let server: Turnway;
let browser: Browser;
const post = (path: string, body?: object) => server.api(keyOf("ana"), `POST ${path}`, body);

async function times(n: number, act: (i: number) => Promise<unknown>) {
  let next = 0;
  await Promise.all(
    Array.from({ length: 16 }, async () => {
      while (next < n) await act(next++);
    }),
  );
}

before(async () => {
  [server, browser] = await Promise.all([
    startTurnway({
      keys,
      agents: [
        { id: "busy", owner: "ana" },
        { id: "long", owner: "ana" },
      ],
    }),
    startBrowser(),
  ]);
});
after(() => Promise.all([browser.close(), server.stop()]));

test("10,000 sessions are all listed, and only those in sight are drawn", async (t) => {
  const create = (name: string) => post("/busy/sessions", { sessionId: name, inputs: { userName: name } });
  await create("Oldest");
  await times(9_999, (i) => create(`Customer-${i}`));
  const began = performance.now();
  const page = await openManager(browser, `${server.url}/manager`);
  await page.getByText("10,000 sessions").waitFor();
  t.diagnostic(`signed in and listed in ${Math.round(performance.now() - began)} ms`);

  const scrolling = await page.locator(".rows").evaluate(async (list) => {
    const start = performance.now();
    for (let frame = 1; frame <= 120; frame++) {
      list.scrollTop = frame * 300;
      await new Promise(requestAnimationFrame);
    }

    list.scrollTop = list.scrollHeight;
    return (performance.now() - start) / 120;
  });
  t.diagnostic(`${scrolling.toFixed(1)} ms a frame while scrolling`);
  await rows(page).filter({ hasText: "Oldest" }).waitFor();
  assert.equal(await rows(page).last().getAttribute("aria-posinset"), "10000");
  assert.ok((await rows(page).count()) < 40);

  await post("/busy/sessions/Oldest/takeover");
  await post("/busy/sessions/Oldest/events", { type: "user_message", data: { text: "Anyone there?" } });
  await titled(page, /^\(1\) /);
  await page.locator(".rows").evaluate((list) => list.scrollTo(0, 0));
  await rows(page).first().getByText("Anyone there?").waitFor();
  await rows(page).first().getByRole("link").focus();
  for (let step = 0; step < 30; step++) {
    await page.locator("li:focus-within + li").waitFor({ state: "attached" });
    await page.keyboard.press("ArrowDown");
  }

  await eventually(
    "the keyboard to leave the first rows",
    async () => Number(await page.locator("li:focus-within").getAttribute("aria-posinset")) > 25,
  );

  await page.getByLabel("Search").fill("customer-7777");
  await page.getByText("1 session", { exact: true }).waitFor();
  assert.deepEqual(pageFaults, []);
});

test("a long session opens at its end, and its start can be loaded and exported", async () => {
  await post("/long/sessions", { sessionId: "long" });
  await post("/long/sessions/long/takeover");
  await post("/long/sessions/long/reply", { text: "The first" });
  await times(1_100, (i) => post("/long/sessions/long/reply", { text: `Reply ${i}` }));
  await post("/long/sessions/long/reply", { text: "The last" });
  const page = await openManager(browser, `${server.url}/manager/sessions/long/long`);
  const bubbles = conversation(page).locator(".tw-bubble");
  await eventually(
    "the end to be in sight",
    async () => ((await conversation(page).getByText("The last").boundingBox())?.y ?? Infinity) < 800,
  );
  assert.equal(await bubbles.count(), 500);
  assert.equal((await exported(page)).events.length, 1_104);

  await button(page, "Show earlier steps").click();
  await eventually("earlier steps", async () => (await bubbles.count()) === 1_000);
  await button(page, "Show earlier steps").click();
  await conversation(page).getByText("The first").waitFor();
  assert.equal(await bubbles.count(), 1_102);
});
