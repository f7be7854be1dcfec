import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, gate, screenshot } from "./harness";
import { startLink } from "./loopback";
import {
  beginning,
  bubbles,
  ending,
  greeting,
  key,
  recordEvents,
  says,
  settled,
  shown,
  startSite,
  text,
  type,
  useShop,
} from "./site";

const shop = useShop({}, { requestBytes: 20_000 });

test("a reload and a second tab mid-turn show each message once", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  const rest = gate();
  shop.model.reply(beginning(text("Première partie ☕"), text("Größe 🎒")), rest, ending(" 東京 done"));
  await type(page, "start");
  await shown(page, "Größe 🎒");

  const watched: string[] = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => watched.push(String(payload))));
  await page.reload();
  const second = await page.context().newPage();
  await second.goto(page.url());
  for (const tab of [page, second]) {
    await shown(tab, "Größe 🎒");
    await tab.getByRole("button", { name: "Stop the reply" }).waitFor();
  }

  rest.open();
  shop.model.reply(says(text("Heard in both.")));
  await type(second, "@cancel:is only text here");
  for (const tab of [page, second]) {
    await shown(tab, "Heard in both.");
    await settled(tab);
    assert.deepEqual(
      (await bubbles(tab)).sort(),
      [
        greeting,
        "start",
        "Première partie ☕",
        "Größe 🎒 東京 done",
        "@cancel:is only text here",
        "Heard in both.",
      ].sort(),
    );
  }

  assert.equal(shop.model.requests.length, 2);
  assert.ok(
    watched.some((frame) => frame.includes('"type":"patch"')),
    "the widget asks for patches",
  );
});

test("a dropped connection shows, and what was said or sent meanwhile arrives once", async (t) => {
  const link = await startLink(shop.turnway.port);
  t.after(link.stop);
  const page = await shop.visit({ open: "", from: link.url });
  await shown(page, greeting);
  const rest = gate();
  shop.model.reply(beginning(text("Half")), rest, ending(" and whole"));
  shop.model.reply(says(text("Second answer")));
  await type(page, "First");
  await shown(page, "Half");

  link.mode = "down";
  link.cut();
  await page.getByText("Reconnecting…").waitFor();
  rest.open();
  const session = await shop.latestSession();
  await eventually(
    "the turn to end",
    async () => (await shop.turnway.api<{ state: string }>(key, `GET ${session}`)).state === "awaiting_input",
  );
  await type(page, "Second");
  await shown(page, "Sending…");
  await screenshot(page, "widget-reconnecting");

  link.mode = "up";
  await shown(page, "Second answer");
  await page.getByText("Reconnecting…").waitFor({ state: "detached" });
  assert.deepEqual(await bubbles(page), [greeting, "First", "Half and whole", "Second", "Second answer"]);
});

test("a send whose acknowledgement is lost is retried under its mid, across a reload too", async (t) => {
  const link = await startLink(shop.turnway.port);
  t.after(link.stop);
  const page = await shop.visit({ open: "", from: link.url });
  await shown(page, greeting);
  const sent: string[] = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => String(payload).includes("Only once") && sent.push(String(payload))),
  );
  shop.model.reply(says(text("Answered once")));

  link.mode = "deaf";
  await type(page, "Only once");
  await eventually("the model to be asked", () => shop.model.requests.length);
  link.cut();
  await eventually("a retry", () => sent.length > 1);
  assert.equal(new Set(sent).size, 1);
  await page.reload();
  await shown(page, "Only once");
  link.mode = "up";
  link.cut();

  await shown(page, "Answered once");
  assert.deepEqual(await bubbles(page), [greeting, "Only once", "Answered once"]);
  assert.equal(shop.model.requests.length, 1);
});

test("stop keeps what was said, and a failed reply can be tried again", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply(beginning(text("Once upon")), gate());
  await type(page, "A long story");
  await shown(page, "Once upon");
  await screenshot(page, "widget-running");
  await page.getByRole("button", { name: "Stop the reply" }).click();
  await settled(page);
  assert.deepEqual(await bubbles(page), [greeting, "A long story", "Once upon"]);

  shop.model.reply(400);
  await type(page, "A short one");
  await page.getByText("Sorry, the reply failed.").waitFor();
  await screenshot(page, "widget-failed");
  shop.model.reply(says(text("The end.")));
  await page.getByRole("button", { name: "Try again" }).click();
  await shown(page, "The end.");
  assert.equal(await page.getByText("Sorry, the reply failed.").count(), 0);
});

test("a message over the limit is kept and marked, and the chat goes on", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  await page.evaluate(() => window.Turnway?.send(`a${" ".repeat(20_000)}z`));
  await page.getByText("Not sent: it is too long.").waitFor();
  await page.getByRole("button", { name: "Remove" }).click();
  shop.model.reply(says(text("That fits.")));
  await type(page, "Shorter");
  await shown(page, "That fits.");
  assert.deepEqual(await bubbles(page), [greeting, "Shorter", "That fits."]);
});

test("a site outside allowedOrigins is refused before any model call", async (t) => {
  const other = await startSite();
  t.after(other.stop);
  const page = await shop.visit({}, undefined, other);
  const errors = await recordEvents(page, "turnway:error");
  await page.getByRole("button", { name: "Open chat" }).click();
  await page.getByText("Chat isn't available right now.").waitFor();
  await type(page, "Anyone there?");
  await page.getByText("Not sent.").waitFor();
  await screenshot(page, "widget-refused");
  assert.match(JSON.stringify(await errors()), /FORBIDDEN.*allowedOrigins/);
  assert.equal(shop.model.requests.length, 0);
});
