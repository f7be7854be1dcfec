import assert from "node:assert/strict";
import { test } from "node:test";
import type { Field } from "../client";
import { assertAccessible, desktop, eventually, gate, phone, screenshot } from "./harness";
import { button, everyType, form, options } from "./samples";
import {
  beginning,
  bubbles,
  composer,
  ending,
  greeting,
  key,
  picture,
  says,
  settled,
  shown,
  text,
  type,
  useShop,
} from "./site";

const shop = useShop();

test("a chat shows every type of message, and its buttons and input answer", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply(says(...everyType(shop.site)));
  await type(page, "Show me everything");
  await page.getByRole("button", { name: "Packs" }).waitFor();

  const types = await page
    .locator(".tw-turn")
    .last()
    .locator(".tw-message")
    .evaluateAll((all) => all.map((one) => one.dataset.type));
  assert.deepEqual(
    types,
    everyType(shop.site).map((item) => item.type),
  );
  assert.equal(await page.locator(".tw-bubble strong").innerText(), "range");
  assert.equal(await page.getByRole("link", { name: "full" }).getAttribute("rel"), "noopener noreferrer");
  assert.equal(await page.getByRole("link", { name: "View" }).first().getAttribute("href"), `${shop.site.url}/tent`);
  assert.equal(
    await page.locator("iframe").getAttribute("sandbox"),
    "allow-scripts allow-forms allow-popups allow-presentation allow-same-origin",
  );
  await eventually("five pictures", () =>
    page
      .locator("img")
      .evaluateAll((all: HTMLImageElement[]) => all.filter((one) => one.naturalWidth > 0).length === 5),
  );
  await page.getByRole("button", { name: "Next" }).click();
  await page.getByRole("button", { name: "Previous" }).waitFor();

  shop.model.reply(says(text("Packs it is.")));
  await page.getByRole("button", { name: "Packs" }).click();
  await shown(page, "I choose Packs");
  await shown(page, "Packs it is.");

  shop.model.reply(says(text("Code accepted.")));
  await page.getByLabel("Discount code").fill("HILL10");
  await page.keyboard.press("Enter");
  await shown(page, "Code accepted.");
  assert.equal(await page.locator('[data-type="input"] dd').innerText(), "HILL10");
});

const arabic = { title: "تحدث معنا", subtitle: "مساعد آلي", placeholder: "اكتب رسالة…", submit: "إرسال" };
const looks = {
  light: [{}, desktop],
  dark: [{ color: "#0b3d2e" }, { ...desktop, colorScheme: "dark" }],
  "pale-rtl": [{ color: "gold", dir: "rtl", lang: "ar", strings: JSON.stringify(arabic) }, desktop],
  phone: [{ title: "Fernhill Outfitters" }, phone],
  "phone-dark": [{ theme: "dark" }, phone],
} as const;

for (const [look, [data, device]] of Object.entries(looks)) {
  test(`the ${look} look fits its screen and passes axe`, async () => {
    const page = await shop.visit({ open: "", ...data }, device);
    await shown(page, greeting);
    const rtl = "dir" in data;
    shop.model.reply(says(...(rtl ? [text("أهلاً! هذه **منتجاتنا**، اختر ما يناسبك.")] : []), ...everyType(shop.site)));
    await type(page, rtl ? "أرني كل المنتجات." : "Show me everything");
    await page.getByRole("button", { name: "Packs" }).waitFor();
    await settled(page);

    const latinTitle = "title" in data ? data.title : "Chat with us";
    const box = await page.getByRole("dialog", { name: rtl ? arabic.title : latinTitle }).boundingBox();
    const desktopLeft = rtl ? 20 : 860;
    assert.equal(box?.x, device === phone ? 0 : desktopLeft);
    assert.equal(box.width, device === phone ? 390 : 400);
    assert.equal(
      await page.getByRole("dialog").evaluate((one) => getComputedStyle(one).colorScheme),
      look.includes("dark") ? "dark" : "light",
    );
    const scroller = page.locator(".scroller");
    assert.ok(await scroller.evaluate((one) => one.scrollWidth <= one.clientWidth));
    await eventually("the newest message to be in view", () =>
      scroller.evaluate((one) => one.scrollHeight - one.scrollTop - one.clientHeight < 2),
    );
    for (const top of [5000, 600, 0]) {
      await scroller.evaluate((one, top) => one.scrollTo(0, top), top);
      await screenshot(page, `widget-${look}-${top}`);
    }

    await assertAccessible(page);
  });
}

test("a form with every type of field checks its answers, uploads its file and hides its password", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply(
    says(
      form(
        [
          {
            id: "elements",
            type: "text",
            label: "Order",
            required: true,
            validation: { pattern: "A\\d+", errorMessage: "An order starts with A." },
          },
          { id: "email", type: "email", label: "Email", placeholder: "you@example.com" },
          { id: "password", type: "password", label: "Passphrase", validation: { minLength: 8 } },
          { id: "count", type: "number", label: "How many", validation: { min: 1, max: 5 } },
          { id: "tel", type: "tel", label: "Phone", defaultValue: "+15550100" },
          { id: "url", type: "url", label: "Link" },
          { id: "why", type: "textarea", label: "Reason" },
          { id: "have", type: "select", label: "Size you have", options, defaultValue: "l" },
          { id: "want", type: "radio", label: "Size you want", options, required: true },
          {
            id: "also",
            type: "checkbox",
            label: "Send",
            options: [
              { value: "box", label: "A box" },
              { value: "tag", label: "A tag" },
            ],
          },
          { id: "unused", type: "checkbox", label: "It is unused", required: true },
          { id: "day", type: "date", label: "Day" },
          { id: "hour", type: "time", label: "Hour" },
          { id: "when", type: "datetime-local", label: "Bought at" },
          { id: "proof", type: "file", label: "Receipt" },
        ],
        "Here are my details.",
      ),
    ),
  );
  await type(page, "I want to return something");
  const fill = async (values: Record<string, string>) => {
    for (const [label, value] of Object.entries(values)) await page.getByLabel(label).fill(value);
  };

  const submit = () => page.locator(".tw-submit").click();

  await fill({ Order: "7", Email: "nobody", Passphrase: "short", "How many": "9", Link: "shop" });
  await page
    .getByLabel("Receipt")
    .setInputFiles({ name: "big.pdf", mimeType: "application/pdf", buffer: Buffer.alloc((5 << 20) + 1) });
  await submit();
  await shown(page, "An order starts with A.");
  assert.deepEqual(await page.locator(".tw-problem").allInnerTexts(), [
    "An order starts with A.",
    "Enter an email address, like name@example.com.",
    "Use at least 8 characters.",
    "Enter 5 or less.",
    "Enter a web address that starts with https://.",
    "This is required.",
    "This is required.",
    "That file is larger than 5 MB.",
  ]);
  assert.ok(await page.getByLabel("Order").evaluate((one) => one.matches(":focus")));
  await screenshot(page, "widget-form-problems");
  await assertAccessible(page);

  await fill({
    Order: "A7",
    Email: "kim@example.com",
    Passphrase: "correct horse",
    "How many": "2",
    Link: "https://shop.example/a7",
    Reason: "Too big",
  });
  await fill({ Day: "2027-01-31", Hour: "14:30", "Bought at": "2026-12-01T09:15" });
  for (const label of ["A box", "A tag", "It is unused"]) await page.getByLabel(label).check();
  await page.getByRole("radio", { name: "Small" }).check();
  await page.getByLabel("Receipt").setInputFiles(picture("mug.svg"));
  await submit();
  await page.getByRole("alert").getByText("is not a PNG").waitFor();
  await screenshot(page, "widget-form-refused");

  shop.model.reply(says(text("Thank you.")));
  await page.getByLabel("Receipt").setInputFiles(picture("mug.png"));
  await submit();
  await shown(page, "Thank you.");
  const answers = [
    "A7",
    "kim@example.com",
    "••••••••",
    "2",
    "+15550100",
    "https://shop.example/a7",
    "Too big",
    "Large",
    "Small",
    "A box, A tag",
    "Yes",
    "Jan 31, 2027",
    "14:30",
    "Dec 1, 2026, 9:15 AM",
    "mug.png",
  ];
  assert.deepEqual(await page.locator("dd").allInnerTexts(), answers);
  await screenshot(page, "widget-form-sent");
  await page.reload();
  await shown(page, "Thank you.");
  assert.deepEqual(await page.locator("dd").allInnerTexts(), answers);

  const receipt = (await page.getByRole("link", { name: "mug.png" }).getAttribute("href")) ?? "";
  assert.ok(receipt.startsWith(`${shop.turnway.url}/uploads/`));
  assert.equal((await fetch(receipt)).headers.get("Content-Type"), "image/png");
  const toModel = JSON.stringify(shop.model.requests.at(-1));
  assert.ok(toModel.includes(receipt));
  assert.doesNotMatch(
    toModel + (await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))),
    /correct horse/,
  );

  await shop.turnway.api(key, `DELETE ${await shop.latestSession()}`);
  assert.equal((await fetch(receipt)).status, 404);
  await eventually("the erased chat to clear", async () => (await bubbles(page)).length === 0);
});

test("attached images are shrunk to fit one request, and reach the model", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  const noise = await page.evaluate(() => {
    const pixels = new ImageData(1500, 1100);
    for (let i = 0; i < pixels.data.length; i++) pixels.data[i] = i % 4 === 3 ? 255 : (i * i * 2654435761) % 251;
    const canvas = Object.assign(document.createElement("canvas"), { width: pixels.width, height: pixels.height });
    canvas.getContext("2d")?.putImageData(pixels, 0, 0);
    return canvas.toDataURL("image/jpeg", 0.95).split(",")[1] ?? "";
  });
  const photo = { name: "photo.jpg", mimeType: "image/jpeg", buffer: Buffer.from(noise, "base64") };
  assert.ok(photo.buffer.length > 1 << 20);
  const picker = page.locator('.composer [type="file"]');

  await picker.setInputFiles({ ...photo, buffer: Buffer.from("not a picture") });
  await page.getByText("could not be read as an image").waitFor();
  await picker.setInputFiles(Array.from({ length: 5 }, () => photo));
  await page.getByText("up to 4 images").waitFor();
  await page.locator(".attachments img").nth(3).waitFor();
  await screenshot(page, "widget-attachments");

  shop.model.reply(says(text("Four pictures.")));
  await type(page, "What are these?");
  await shown(page, "Four pictures.");
  assert.equal(JSON.stringify(shop.model.requests).match(/data:image\/jpeg;base64/g)?.length, 4);
  assert.equal(await page.locator('[data-from="human"] img').count(), 4);
});

test("markup from the bot, a person or the visitor stays text", async () => {
  const markup = '<svg onload="window.hit=1">';
  const page = await shop.visit({ open: "", title: markup });
  await shown(page, greeting);
  await page.evaluate((userName) => window.Turnway?.identify(null, { userName }), markup);
  shop.model.reply(
    says(text(markup), {
      type: "cardV2",
      payload: { title: markup, description: { text: markup }, buttons: [button(markup)] },
    }),
  );
  await type(page, `${markup} **as typed**`);
  await page.locator(".tw-card").waitFor();
  await settled(page);
  const session = await shop.latestSession();
  await shop.turnway.api(key, `POST ${session}/takeover`);
  await shop.turnway.api(key, `POST ${session}/reply`, { text: `${markup} [this](javascript:window.hit=1)` });
  await page.locator(".speaker").waitFor();

  assert.deepEqual(await bubbles(page), [greeting, `${markup} **as typed**`, markup, `${markup} this`]);
  assert.deepEqual((await page.locator(".tw-card").innerText()).split(/\n+/), [markup, markup, markup]);
  assert.equal(await page.locator("#title").innerText(), markup);
  assert.equal(await page.locator("[onload], .tw-bubble [href]").count(), 0);
  assert.equal(await page.evaluate("window.hit"), undefined);
});

test("a snapshot leaves a half-filled form, the focus and the scroll position alone", async () => {
  const page = await shop.visit();
  await shown(page, greeting);
  const [more, end] = [gate(), gate()];
  const fields: Field[] = [
    { id: "name", type: "text", label: "Name", defaultValue: "K" },
    { id: "size", type: "select", label: "Size", options, defaultValue: "s" },
  ];
  shop.model.reply(
    beginning(text("Line\n".repeat(30)), form(fields), text("Meanwhile")),
    more,
    `, more${"\\nline".repeat(30)}`,
    end,
    ending(" and done."),
  );
  await type(page, "A form, please");
  await shown(page, "Meanwhile");
  await composer(page).fill("a draft");
  await page.getByLabel("Size").selectOption("l");
  await page.getByLabel("Name").fill("Km");
  await page.keyboard.press("ArrowLeft");
  const state = () =>
    page.getByLabel("Name").evaluate((input: HTMLInputElement) => ({
      typed: input.value,
      chosen: input.form?.querySelector("select")?.value,
      caret: input.selectionStart,
      focused: input.matches(":focus"),
      top: input.closest(".scroller")?.scrollTop,
    }));
  const before = await state();
  assert.deepEqual({ ...before, top: 0 }, { typed: "Km", chosen: "l", caret: 1, focused: true, top: 0 });

  more.open();
  await page.getByRole("button", { name: "Go to the latest message" }).waitFor();
  assert.deepEqual(await state(), before);
  end.open();
  await settled(page);
  assert.deepEqual(await state(), before);
  assert.equal(await composer(page).inputValue(), "a draft");
});
