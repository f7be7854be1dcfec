// What a visitor sees when the server's limits refuse them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, gate, screenshot } from "./harness";
import { beginning, bubbles, ending, greeting, recordEvents, says, settled, shown, text, type, useShop } from "./site";

// The scripted model counts 150 tokens a reply, so three replies spend the day's budget.
const shop = useShop({}, { concurrentTurns: 1, agentTokensPerDay: 450 });

test("a message waits, visibly, for a busy server; once the day's budget is spent, it is kept and not retried", async () => {
  const [first, second] = [await shop.visit(), await shop.visit({})];
  await shown(first, greeting);
  await second.getByRole("button", { name: "Open chat" }).click();
  await shown(second, greeting);
  await settled(second);
  const rest = gate();
  shop.model.reply(beginning(text("One moment")), rest, ending("."));
  shop.model.reply(says(text("Your turn.")));
  await type(first, "Me first");
  await shown(first, "One moment");
  await type(second, "Me too");
  await second.getByText("The chat is busy. Trying again shortly…").waitFor();
  await screenshot(second, "widget-busy");
  rest.open();
  await shown(second, "Your turn.");
  await settled(second);

  shop.model.reply(says(text("The last for today.")));
  await type(second, "More");
  await shown(second, "The last for today.");
  await settled(second);
  const errors = await recordEvents(second, "turnway:error");
  await type(second, "And more");
  await second.getByText("Not sent: the chat has reached its limit for now.").waitFor();
  await screenshot(second, "widget-over-limit");
  assert.match(JSON.stringify(await errors()), /^\[\{"code":"RATE_LIMITED",[^}]+"retryAfterSeconds":\d+\}\]$/);
  assert.deepEqual(await bubbles(second), [
    greeting,
    "Me too",
    "Your turn.",
    "More",
    "The last for today.",
    "And more",
  ]);
  assert.equal(shop.model.requests.length, 3);
});

test("a retry comes no sooner than the server asked, even if the network returns", async () => {
  const page = await shop.visit({});
  await page.clock.install();
  let attempts = 0;
  await page.routeWebSocket("**/interact", (socket) =>
    socket.onMessage(() => {
      attempts++;
      socket.send(
        JSON.stringify({
          type: "error",
          error: { code: "RATE_LIMITED", message: "too many turns", details: { retryAfterSeconds: 50 } },
        }),
      );
    }),
  );
  await page.reload();
  await page.getByRole("button", { name: "Open chat" }).click();
  await page.getByText("Too many messages. Trying again shortly…").waitFor();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await page.clock.runFor(15_000);
  assert.equal(attempts, 1);
  await page.clock.runFor(36_000);
  await eventually("the retry", () => attempts === 2);
});
