// Makes the README's picture from the real demo: `npm run picture`. It looks best with the Inter font installed.
import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startBrowser, startTurnway } from "./harness";
import { conversation, demoKey, newPage, openManager, openShop, rows, visit } from "./manager";

const folder = join(import.meta.dirname, "../../docs/images");
const maxBytes = 300_000;
const height = 800;

const [server, browser] = await Promise.all([startTurnway(), startBrowser()]);
try {
  const manager = await openManager(browser, `${server.url}/manager`, await demoKey(server), {
    viewport: { width: 1120, height },
  });
  await visit(manager, "demo", "Trail club", "Do you ship abroad?");
  await visit(manager, "demo", "Lee", "Where is order A1002?", "sms");
  await visit(manager, "demo", "Sam", "I want to talk to a person", "whatsapp");
  await visit(manager, "demo", "Noor", "Show me backpacks");
  await visit(manager, "demo", "Kim", "How long does delivery take?", "whatsapp");

  const shop = await newPage(browser, { viewport: { width: 400, height } });
  const say = await openShop(shop, server);
  await shop.evaluate(() =>
    document.documentElement.style.setProperty("--turnway-font", "Inter, system-ui, sans-serif"),
  );
  await say("Where is order A1001?");
  await shop.getByRole("button", { name: "Refund this order" }).click();
  await shop.locator(".tw-bubble", { hasText: "I have asked the team" }).waitFor();
  await rows(manager).filter({ hasText: "Needs a decision" }).click();
  await conversation(manager).getByText("I have asked the team").waitFor();
  await manager.mouse.move(0, 0);

  const shots = [await shop.screenshot(), await manager.screenshot()];
  const canvas = await newPage(browser, { viewport: { width: 1600, height: height + 56 } });
  await canvas.setContent(`
    <style>
      body { display: flex; justify-content: center; gap: 24px; margin: 0; padding: 28px 0; background: #e4e7ee; }
      img { border-radius: 14px; box-shadow: 0 0 0 1px #c9ceda; }
    </style>
    ${shots.map((shot) => `<img src="data:image/png;base64,${shot.toString("base64")}">`).join("")}`);
  const picture = await canvas.screenshot();
  assert.ok(picture.length < maxBytes, `the picture has ${picture.length} bytes, over its limit of ${maxBytes}`);
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "widget-and-manager.png"), picture);
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
