// The client as others load it: /client.js, imported from another origin.
import assert from "node:assert/strict";
import { test } from "node:test";
import type * as Client from "../client";
import { Snapshot } from "../client/patch";
import { eventually, gate } from "./harness";
import { beginning, ending, text, useShop } from "./site";

const shop = useShop();

test("a patch counts bytes, not characters", () => {
  const snapshot = new Snapshot();
  snapshot.overwrite('["é🎒","z"]');
  assert.deepEqual(snapshot.apply({ head: 8, tail: 6, insert: "東" }), ["é🎒東", "z"]);
  assert.deepEqual(snapshot.apply({ head: 0, tail: 0, insert: "[]" }), []);
});

for (const disableUiEngine of [false, true]) {
  test(`interact rebuilds the stored turn from ${disableUiEngine ? "Markdown chunks" : "patches"}`, async () => {
    const page = await shop.visit({});
    const frames: string[] = [];
    page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(String(payload))));
    const [start, rest] = ["Größe 🎒 ".repeat(200) + "so far", gate()];
    shop.model.reply(
      disableUiEngine ? start : beginning(text(start)),
      rest,
      disableUiEngine ? " 東京" : ending(" 東京"),
    );

    const outcome = page.evaluate(
      async ({ server, disableUiEngine }) => {
        const { interact, randomId } = (await import(`${server}/client.js`)) as typeof Client;
        const turns: Client.TurnProps[] = [];
        const request = { agentId: "shop", convoId: randomId(), prompt: "Hello", disableUiEngine };
        const metadata = await interact(
          server,
          request,
          Object.fromEntries([["onTurn", (turn: Client.TurnProps) => turns.push(turn)]]),
        );

        return [turns.at(-1), metadata.turns.at(-1)].map((turn) =>
          turn?.messages.map(({ mid, item }) => ({ mid, item })),
        );
      },
      { server: shop.turnway.url, disableUiEngine },
    );
    await eventually("the first part", () => frames.some((frame) => frame.includes("Größe")));
    rest.open();

    const [streamed, stored] = await outcome;
    assert.deepEqual(streamed, stored);
    assert.deepEqual(stored?.[0]?.item, text(`${start} 東京`));
    assert.equal(
      frames.some((frame) => frame.includes('"type":"patch"')),
      !disableUiEngine,
    );
  });
}

test("a refusal rejects with the server's code", async () => {
  const page = await shop.visit({});
  const code = await page.evaluate(async (server) => {
    const { interact } = (await import(`${server}/client.js`)) as typeof Client;
    return interact(server, { agentId: "shop", convoId: "short" }).catch((error: Client.TurnwayError) => error.code);
  }, shop.turnway.url);
  assert.equal(code, "INVALID_REQUEST");
});
