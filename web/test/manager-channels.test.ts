// WhatsApp and SMS in Agent Manager: what is sent, and how far it has come.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Button } from "../client";
import { sendSms, startCarriers, whatsAppUser } from "./carriers";
import { eventually, modelsOf, startBrowser, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { button, conversation, inspect, keys, openManager, pageFaults, rows } from "./manager";
import { says, text } from "./site";

let server: Turnway;
let browser: Browser;
let model: Model;
let carriers: Awaited<ReturnType<typeof startCarriers>>;

before(async () => {
  [model, carriers, browser] = await Promise.all([startModel(), startCarriers(), startBrowser()]);
  const agents = [{ id: "support", name: "Support", owner: "ana", uiEngine: true, urlPolicy: "any" }];
  server = await startTurnway({ models: modelsOf(model), keys, agents, channels: carriers.channelsOf("support") });
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  model.reset();
  carriers.sent.length = 0;
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server?.stop(), model.stop(), carriers.stop()]));

const option = (name: string): Button => ({ name, request: { type: "text", payload: { message: `About ${name}` } } });
const menu = (...names: string[]) =>
  says(text('We’re **glad** to help <svg onload="window.hit=1">'), {
    type: "choice",
    payload: { buttons: names.map(option) },
  });
const sends = (page: Page) => conversation(page).locator(".send-text");
const nthSent = (n: number) => eventually(`send ${n}`, () => carriers.sent[n - 1]);

async function ask(page: Page, words: string) {
  await page.getByRole("textbox", { name: "Message", exact: true }).fill(words);
  await button(page, "Send").click();
}

test("a WhatsApp session shows what was sent, each delivery's progress, failures and an opt-out", async () => {
  const page = await openManager(browser, `${server.url}/manager`);
  const log = conversation(page);
  const ada = whatsAppUser(server, "Ada", "15550123");
  model.reply(menu("Returns", "Shipping"));
  await ada.say("مرحبا، أين طلبي A7؟");
  await rows(page).filter({ hasText: "Ada" }).click();
  const first = await nthSent(1);
  await log.getByText("Accepted for delivery").waitFor();
  assert.equal(await sends(page).textContent(), first.body);
  assert.equal(await button(log, "Returns").isDisabled(), true);
  await ada.report(first, "read");
  await ada.report(first, "delivered");
  await log.getByText("Read", { exact: true }).waitFor();

  await button(page, "Take over").click();
  const reply = async (words: string) => {
    await page.getByRole("textbox", { name: "Reply" }).fill(words);
    await button(page, "Send").click();
  };

  await reply("This is **Ana**.");
  await ada.report(await nthSent(2), "failed", [{ code: 131026, title: "Message undeliverable" }]);
  await log
    .locator(".by-person")
    .filter({ hasText: "This is *Ana*." })
    .locator(".notice", { hasText: /Not delivered.*131026/ })
    .waitFor();

  await ada.say("STOP");
  await log.getByText("The customer opted out").waitFor();
  await log.getByText((await nthSent(3)).body).waitFor();
  await reply("Are you sure?");
  await log.locator(".by-person").filter({ hasText: "Are you sure?" }).getByText("Not sent", { exact: true }).waitFor();
  await inspect(page, "whatsapp");
  assert.equal(await log.locator(".delivery").first().innerText(), "Read");
  assert.equal(await page.evaluate("window.hit"), undefined);
});

test("the preview shows to the letter what SMS is sent, and a number picks its option", async () => {
  model.reply(menu("Returns", "Shipping"));
  await sendSms(server, "+15550177", "Help me");
  const { body } = await nthSent(1);

  const page = await openManager(browser, `${server.url}/manager/agents/support/preview`);
  await page.getByLabel("Channel").selectOption("sms");
  model.reply(menu("Returns", "Shipping"));
  await ask(page, "Help me");
  await conversation(page)
    .getByText(/^1 segment · /)
    .waitFor();
  assert.deepEqual(await sends(page).allTextContents(), [body]);

  model.reply(says(text("It is free 🎉")));
  await ask(page, "2");
  await conversation(page).getByText("About Shipping").waitFor();
  await conversation(page).getByText("UCS-2").last().waitFor();
  await inspect(page, "preview-sms");
  assert.equal(carriers.sent.length, 1, "a preview sends nothing");
});

test("the preview of WhatsApp has its lists, links and carousels, and an option answers", async () => {
  const page = await openManager(browser, `${server.url}/manager/agents/support/preview`);
  const log = conversation(page);
  await page.getByLabel("Channel").selectOption("whatsapp");
  model.reply(menu("Returns", "Shipping", "Sizes", "Payment"));
  await ask(page, "Help me");
  await log.locator('[data-kind="list"] summary').click();

  const card = (title: string) => ({ title, imageUrl: `https://shop.example/${title}.png`, buttons: [option(title)] });
  const link: Button = {
    name: "Size guide",
    request: { type: "open_url", payload: { url: "https://shop.example/sizes" } },
  };
  model.reply(
    says(
      text("Two that fit."),
      { type: "carousel", payload: { cards: [card("tent"), card("boots")] } },
      text("More:"),
      { type: "choice", payload: { buttons: [link] } },
    ),
  );
  await button(log, "Sizes").click();
  await log.getByText("About Sizes").waitFor();
  await log.locator(".send-cards").getByRole("button", { name: "boots" }).waitFor();
  assert.equal(
    await log.locator('[data-kind="link"]').getByRole("link").getAttribute("href"),
    "https://shop.example/sizes",
  );
  await inspect(page, "preview-whatsapp");
});
