import assert from "node:assert/strict";
import { test } from "node:test";
import { screenshot } from "./harness";
import { openManager } from "./manager";
import { asWritten } from "./richtext-cases";
import { bubbles, greeting, key, says, settled, shown, text, type, useShop } from "./site";

const shop = useShop();

test("the widget and Agent Manager show what the bot, a person and the visitor wrote", async () => {
  const texts = Object.values(asWritten).flat();
  const mixed =
    "The **box** is 40*30*20 cm, see arr[0](x).\n\n" +
    "|Day|Hours|\n|-|-|\n|Mon|9-12<br>14-18|closed at noon|\n\n9) Pack\n12) Ship\n\n+ Light\n- Dear";
  const page = await shop.visit();
  await shown(page, greeting);
  shop.model.reply(
    says(...texts.map(text), text(mixed), {
      type: "cardV2",
      payload: { title: "*Box*", description: { text: "9~12 and 14~18" } },
    }),
  );
  await type(page, "**2*3** <br>");
  await page.locator(".tw-card").waitFor();
  await settled(page);
  await page
    .locator(".announcer")
    .getByText(/Mon\s+9-12\s+14-18\s+closed/)
    .waitFor({ state: "attached" });
  const session = await shop.latestSession();
  await shop.turnway.api(key, `POST ${session}/takeover`);
  await shop.turnway.api(key, `POST ${session}/reply`, { text: "2*3*4 = 24" });
  const manager = await openManager(
    shop.browser,
    `${shop.turnway.url}/manager/sessions/shop/${session.split("/").at(-1)}`,
    key,
  );

  for (const [name, view] of Object.entries({ widget: page, manager })) {
    await view.getByText("2*3*4 = 24", { exact: true }).nth(1).waitFor();
    await screenshot(view, `literal-${name}`);
    const all = await bubbles(view);
    assert.deepEqual(all.slice(1, -2), ["**2*3** <br>", ...texts]);
    assert.equal(all.at(-1), "2*3*4 = 24");
    assert.match(all.at(-2) ?? "", /^The box is 40\*30\*20 cm, see arr\[0\]\(x\)\./);
    assert.deepEqual(await view.locator(".tw-bubble td").allInnerTexts(), ["Mon", "9-12\n14-18", "closed at noon"]);
    assert.deepEqual(
      await view.locator(".tw-bubble ol li").evaluateAll((items: HTMLLIElement[]) => items.map(({ value }) => value)),
      [9, 12],
    );
    assert.deepEqual((await view.locator(".tw-card").innerText()).split(/\n+/), ["*Box*", "9~12 and 14~18"]);
  }
});
