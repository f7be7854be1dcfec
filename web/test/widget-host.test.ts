import assert from "node:assert/strict";
import { test } from "node:test";
import type { Review } from "../client";
import { assertAccessible, eventually, gate, phone, screenshot } from "./harness";
import {
  beginning,
  bubbles,
  composer,
  ending,
  greeting,
  identify,
  key,
  recordEvents,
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

const parameters = { type: "object", properties: { item: { type: "string" } } };
const shop = useShop({
  visitorSecret,
  tools: [
    { name: "open_cart", type: "command", visitorMayConfirm: true, parameters },
    { name: "refund", type: "command", parameters },
  ],
});

test("the visitor decides their own reviews, and a confirmed command reaches the page once", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  const commands = await recordEvents(page, "turnway:command");
  for (const [decision, item] of [
    ["Decline", "mug"],
    ["Confirm", "tent"],
  ] as const) {
    shop.model.reply({ tool: "open_cart", args: { item } });
    shop.model.reply(says(text(`After ${decision}`)));
    await type(page, `Buy the ${item}`);
    await page.getByRole("button", { name: decision }).waitFor();
    await screenshot(page, "widget-review");
    await page.getByRole("button", { name: decision }).click();
    await shown(page, `After ${decision}`);
    await settled(page);
  }

  assert.match(
    JSON.stringify(await commands()),
    /^\[\{"name":"open_cart","args":\{"item":"tent"\},"callId":"[^"]+"\}\]$/,
  );
  assert.equal(await page.locator(".review").count(), 0);
});

test("a refund that the team confirms, and then a takeover, arrive by themselves", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply({ tool: "refund", args: { item: "mug" } });
  await type(page, "Refund my mug");
  await shown(page, "Waiting for the team's approval");
  await page.reload();
  await shown(page, "Waiting for the team's approval");
  assert.equal(await page.getByRole("button", { name: "Confirm" }).count(), 0);

  const session = await shop.latestSession();
  const { pendingReviews } = await shop.turnway.api<{ pendingReviews: Review[] }>(key, `GET ${session}`);
  shop.model.reply(says(text("Your refund is on its way.")));
  await shop.turnway.api(key, `POST ${session}/toolCalls/${pendingReviews[0]?.callId}/confirm`);
  await shown(page, "Your refund is on its way.");
  await settled(page);

  await page.getByRole("button", { name: "Close chat" }).click();
  await shop.turnway.api(key, `POST ${session}/takeover`);
  await shop.turnway.api(key, `POST ${session}/reply`, { text: "Sorry about the **mug**." });
  await page.getByRole("button", { name: "Open chat. Unread: 1" }).waitFor();
  await screenshot(page, "widget-unread");
  await page.getByRole("button", { name: "Open chat" }).click();
  await shown(page, "Sorry about the mug.");
  await type(page, "Thanks");
  await eventually("the person to get the answer", async () =>
    JSON.stringify(await shop.turnway.api(key, `GET ${session}`)).includes("Thanks"),
  );
  await shown(page, "A team member is here");
  await screenshot(page, "widget-takeover");
  await assertAccessible(page);
  assert.equal(shop.model.requests.length, 2);

  shop.model.reply(says(text("You are welcome.")));
  await shop.turnway.api(key, `POST ${session}/handback`);
  await page.getByText("A team member is here").waitFor({ state: "detached" });
  await settled(page);
});

test("the page can send, identify and reset, and each visitor sees only their own chat", async () => {
  const page = await shop.visit({});
  shop.model.reply(says(text("Hello, stranger.")));
  await page.evaluate(() => window.Turnway?.send("Anonymous"));
  await showsOnly(page, "Anonymous", "Hello, stranger.");

  await identify(page, tokenFor("kim"));
  await showsOnly(page, greeting);
  shop.model.reply(says(text("Hello, Kim.")));
  await type(page, "Signed");
  await shown(page, "Hello, Kim.");
  const elsewhere = await shop.visit({ open: "", token: tokenFor("kim") });
  await showsOnly(elsewhere, greeting, "Signed", "Hello, Kim.");

  const errors = await recordEvents(elsewhere, "turnway:error");
  await identify(elsewhere, tokenFor("kim", -600));
  await elsewhere.getByText("Chat isn't available right now.").waitFor();
  assert.match(JSON.stringify(await errors()), /UNAUTHORIZED/);
  await identify(elsewhere, tokenFor("lee"));
  await showsOnly(elsewhere, greeting);

  await identify(page, null);
  await showsOnly(page, greeting);
  shop.model.reply(says(text("Hello, stranger.")));
  await type(page, "Someone else");
  await showsOnly(page, greeting, "Someone else", "Hello, stranger.");
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.evaluate(() => window.Turnway?.open());
  await shown(second, "Hello, stranger.");
  await second.getByRole("button", { name: "Start a new chat" }).click();
  await screenshot(second, "widget-reset");
  await second.getByRole("button", { name: "Start over" }).click();
  for (const tab of [page, second]) await showsOnly(tab, greeting);
});

test("it works by keyboard, and a screen reader hears a reply once it is finished", async () => {
  const page = await shop.visit({});
  const focused = (selector: string) => page.locator(`${selector}:focus`).waitFor();
  await page.getByRole("button", { name: "Open chat" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await focused("textarea");
  await shown(page, greeting);

  const heard = await page.getByRole("dialog").evaluateHandle((dialog) => {
    const words: string[] = [];
    for (const region of dialog.querySelectorAll("[aria-live], [role=log], [role=status]")) {
      new MutationObserver((changes) =>
        words.push(...changes.flatMap((change) => [...change.addedNodes].map((node) => node.textContent ?? ""))),
      ).observe(region, { childList: true, subtree: true });
    }

    return words;
  });
  const rest = gate();
  shop.model.reply(beginning(text("**Nine**")), rest, ending(" to five."));
  await page.keyboard.type("When are");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("you open?");
  await page.keyboard.press("Enter");
  await shown(page, "Nine");
  assert.deepEqual(await heard.jsonValue(), []);
  rest.open();
  await settled(page);
  assert.deepEqual(await heard.jsonValue(), ["Assistant: Nine to five."]);
  assert.deepEqual(await bubbles(page), [greeting, "When are\nyou open?", "Nine to five."]);
  assert.equal(await composer(page).inputValue(), "");

  await page.keyboard.press("Escape");
  await focused(".launcher");
  assert.equal(await page.getByRole("dialog").count(), 0);
});

test("on a phone it covers the page until it is closed, and works without storage", async () => {
  const page = await shop.visit({ color: "no such colour", strings: "{not json" }, phone);
  await page.addInitScript(
    "for (const area of ['localStorage', 'sessionStorage']) Object.defineProperty(window, area, { get() { throw new Error('refused') } })",
  );
  await page.reload();
  await page.getByRole("button", { name: "Open chat" }).tap();
  await shown(page, greeting);
  assert.equal(await page.locator("dialog:modal").count(), 1);
  shop.model.reply(says(text("Still here.")));
  await composer(page).fill("Hello");
  await page.getByRole("button", { name: "Send message" }).tap();
  await showsOnly(page, greeting, "Hello", "Still here.");
  await page.getByRole("button", { name: "Close chat" }).tap();
  await page.getByRole("heading", { name: "Shop" }).tap();
});
