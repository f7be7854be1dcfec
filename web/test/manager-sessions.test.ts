// The list of sessions and a session's steps, with a scripted model.
import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { after, afterEach, before, test } from "node:test";
import type { Browser } from "playwright-core";
import rules from "../manager/sessions/rules.json";
import {
  eventually,
  gate,
  modelsOf,
  startBrowser,
  startModel,
  startTurnway,
  type Model,
  type Turnway,
} from "./harness";
import { listen, startLink, type Listening } from "./loopback";
import {
  button,
  conversation,
  exported,
  inspect,
  keyOf,
  keys,
  link,
  newPage,
  openManager,
  pageFaults,
  rows,
  signIn,
  titled,
  visit,
} from "./manager";

let server: Turnway;
let browser: Browser;
let model: Model;
let warehouse: Listening;
const ana = keyOf("ana");
const text = (message: string) => ({ type: "text", payload: { message } });
const says = (...messages: object[]) => JSON.stringify(messages);
const addressOf = (agent: string, id: string) => `${server.url}/manager/sessions/${agent}/${encodeURIComponent(id)}`;

before(async () => {
  model = await startModel();
  // It answers a read, and reads a write but hangs up without an answer.
  warehouse = await listen(
    createServer((request, response) => {
      if (request.method === "GET") {
        response.setHeader("Content-Type", "application/json").end('{"parcel":12345678901234567891,"place":"Leeds"}');
      } else request.resume().on("end", () => request.socket.destroy());
    }),
  );
  const parameters = { type: "object", properties: { note: { type: "string" } } };
  const tools = [
    { name: "track", type: "function", method: "GET", url: warehouse.url, parameters },
    { name: "refund", type: "action", url: warehouse.url, parameters },
  ];
  const common = { owner: "ana", public: true, uiEngine: true, tools };
  const nodes = [
    { id: "welcome", type: "start", childrenNodes: [{ nodeId: "bye" }] },
    { id: "bye", type: "end", message: "Goodbye." },
  ];
  const agents = [
    { ...common, id: "support", name: "Support", sharing: { editors: ["bo"] } },
    { ...common, id: "sales", name: "Sales" },
    { ...common, id: "survey", nodes },
  ];
  [server, browser] = await Promise.all([
    startTurnway({ models: modelsOf(model), keys, agents, limits: { visitorTurnsPerMinute: 0 } }),
    startBrowser(),
  ]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop(), model.stop(), warehouse.stop()]));

test("the list is live, puts those who wait first, and keeps its filters in the address", async () => {
  const page = await openManager(browser, `${server.url}/manager`);
  const shows = (...names: string[]) =>
    eventually(
      names.join(),
      async () => (await rows(page).locator("strong").allTextContents()).join() === names.join(),
    );
  model.reply({ tool: "refund", args: {} });
  const waiting = await visit(page, "support", "Ada", "My money back, please");
  model.reply(says(text("Yes.")));
  await visit(page, "sales", "Ben", "Do you ship to Spain?", "whatsapp");
  model.reply(says(text("Nine.")));
  await visit(page, "support", "Cleo", "When do you open?");
  await shows("Ada", "Cleo", "Ben");
  await titled(page, /^\(1\) Sessions/);
  await inspect(page, "list");

  await page.getByLabel("Agent", { exact: true }).selectOption("support");
  await shows("Ada", "Cleo");
  await page.getByLabel("State").selectOption("awaiting_input");
  await page.reload();
  await shows("Cleo");
  await page.getByLabel("Channel").selectOption("whatsapp");
  await link(page, "Clear the filters").click();
  await page.getByLabel("Channel").selectOption("whatsapp");
  await shows("Ben");
  await page.goto(`${server.url}/manager?q=OPEN`);
  await shows("Cleo");

  const bo = await openManager(browser, addressOf("support", waiting), keyOf("bo"));
  await conversation(bo).getByText("My money back, please").waitFor();
  await eventually("only the shared agent's sessions", async () => (await rows(bo).count()) === 2);
  await server.api(ana, `DELETE /support/sessions/${waiting}`);
  await bo.getByText("Session not found").waitFor();
  await titled(bo, /^Session/);
  await inspect(bo, "not-found");
});

test("a session shows its turn as it is written, then calls, tokens, removals and errors", async () => {
  const id = "an id/with ?odd #parts%";
  const path = `/support/sessions/${encodeURIComponent(id)}`;
  const ask = (text: string) => server.api(ana, `POST ${path}/events`, { type: "user_message", data: { text } });
  await server.api(ana, "POST /support/sessions", { sessionId: id, inputs: { userName: "Dev", plan: "gold" } });
  const page = await newPage(browser);
  const watched: string[] = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => watched.push(String(payload))));
  await page.goto(addressOf("support", id));
  await signIn(page, ana);
  const log = conversation(page);
  const rest = gate();
  model.reply({ tool: "track", args: { note: "B12" } });
  model.reply(
    '[{"type":"text","payload":{"message":"It is in ',
    rest,
    'Leeds."}},{"type":"visual","payload":{"image":"https://elsewhere.example/map.png"}}]',
  );
  await ask("Where is my parcel?");
  await log.getByText("It is in").waitFor();
  await log.getByRole("img", { name: "Writing" }).waitFor();
  rest.open();
  await log.getByText(/240 tokens in, 60 out/).waitFor();
  assert.equal(await log.getByText("It is in").count(), 1);
  assert.ok(
    watched.some((frame) => frame.includes('"type":"patch"')),
    "Agent Manager asks for patches",
  );

  await log.getByText("track", { exact: true }).click();
  await log.getByText("B12").waitFor();
  await log.getByText("12345678901234567891").waitFor();
  await log.getByText("1 part removed or changed").click();
  await log.getByText(rules.ungrounded_url).waitFor();
  assert.match((await exported(page)).text, /"parcel": 12345678901234567891/);

  model.reply(400);
  await ask("Thanks");
  await log.getByText("the provider's own words").waitFor();
  await inspect(page, "steps");
  await button(page, "Details").click();
  await page.getByRole("complementary", { name: "Details" }).getByText("gold").waitFor();
  await inspect(page, "details");
  await button(page, "Steps").click();
  await log.getByText("track", { exact: true }).waitFor({ state: "detached" });
});

test("a flow's nodes are steps, and so is an event of an unknown type", async () => {
  const page = await openManager(browser, `${server.url}/manager`);
  const id = await visit(page, "survey", "Eli", "Hello");
  await page.routeWebSocket("**/watch", (socket) => {
    socket
      .connectToServer()
      .onMessage((frame) =>
        socket.send(String(frame).replace('"type":"completed","data":{}', '"type":"survey_scored","data":{"stars":5}')),
      );
  });
  await page.goto(addressOf("survey", id));
  await conversation(page).getByText("Entered node bye").waitFor();
  await conversation(page).getByText("Survey scored").click();
  await conversation(page).getByText("stars").waitFor();
});

test("a write whose outcome is unknown stands out until a person takes over", async () => {
  const page = await openManager(browser, `${server.url}/manager`);
  model.reply({ tool: "refund", args: { note: "order A7" } });
  await visit(page, "support", "Fay", "Refund A7");
  const row = rows(page).filter({ hasText: "Fay" });
  await row.click();
  model.reply(says(text("I cannot tell whether that worked.")));
  await button(page, "Confirm").click();
  await conversation(page).getByText("Nobody knows whether refund went through").waitFor();
  await conversation(page).getByText("I cannot tell").waitFor();
  await row.getByText("Unknown outcome").waitFor();
  await page.getByRole("alert").getByText("1 write may or may not have happened").waitFor();
  await titled(page, /^\(1\) /);
  await inspect(page, "unknown");
  await button(page, "Take over").click();
  await titled(page, /^Fay/);
  await conversation(page).getByText("Nobody knows").waitFor();
});

test("markup from the bot, a person, a visitor, a card and a tool stays text, in exports too", async () => {
  const markup = '<svg onload="window.hit=1">';
  const page = await openManager(browser, `${server.url}/manager`);
  model.reply(says(text(`bot ${markup}`), { type: "cardV2", payload: { title: `card ${markup}` } }));
  await visit(page, "support", markup, `visitor ${markup}`);
  model.reply({ tool: "refund", args: { note: `tool ${markup}` } });
  await visit(page, "support", markup, `again ${markup}`);
  await rows(page)
    .filter({ hasText: `again ${markup}` })
    .getByText(markup, { exact: true })
    .click();
  await page.getByRole("heading", { name: markup }).waitFor();
  await page
    .getByRole("region", { name: /^Review/ })
    .getByText(`tool ${markup}`)
    .waitFor();
  await button(page, "Details").click();
  await button(page, "Take over").click();
  await page.getByRole("textbox", { name: "Reply" }).fill(`person ${markup}`);
  await button(page, "Send").click();
  for (const source of ["bot", "card", "visitor", "person"]) {
    await conversation(page).getByText(`${source} ${markup}`, { exact: true }).waitFor();
  }

  assert.ok((await page.title()).includes(markup));
  assert.equal(await page.locator("[onload]").count(), 0);
  assert.equal(await page.evaluate("window.hit"), undefined);

  const file = await exported(page);
  assert.equal(file.session.userName, markup);
  for (const source of ["card", "visitor", "person", "tool"]) {
    assert.ok(file.text.includes(JSON.stringify(`${source} ${markup}`)), source);
  }

  // The bot's text is stored as the Markdown that was sent, in which this entity is how "<" is written.
  assert.ok(file.text.includes(JSON.stringify(`bot &lt;${markup.slice(1)}`)));
});

test("after a lost connection, what happened meanwhile appears once, and a reply is kept", async () => {
  const network = await startLink(server.port);
  const direct = await openManager(browser, `${server.url}/manager`);
  model.reply(says(text("First answer.")));
  const id = await visit(direct, "sales", "Gus", "First question");
  const page = await openManager(browser, addressOf("sales", id).replace(server.url, network.url));
  await button(page, "Take over").click();
  await page.getByRole("textbox", { name: "Reply" }).fill("Still here");

  network.mode = "down";
  network.cut();
  await page.getByText("Reconnecting…").waitFor();
  await button(page, "Send").click();
  await page.getByRole("alert").getByText("cannot be reached").waitFor();
  await inspect(page, "offline");
  await visit(direct, "sales", "Gus", "Second question");
  network.mode = "up";
  await rows(page).filter({ hasText: "Second question" }).waitFor();
  await button(page, "Send").click();
  await conversation(page).getByText("Still here").waitFor();
  assert.deepEqual(
    (await conversation(page).locator(".tw-bubble").allTextContents()).map((said) => said.trim()),
    ["First question", "First answer.", "Second question", "Still here"],
  );
  await network.stop();
});

test("a key that is revoked returns to signing in", async () => {
  const made = await server.api<{ id: string; key: string }>(ana, "POST /keys", { user: "bo" });
  const page = await openManager(browser, `${server.url}/manager`, made.key);
  await rows(page).first().waitFor();
  await server.api(ana, `DELETE /keys/${made.id}`);
  await page.getByText("Your key is no longer accepted").waitFor();
});

test("every rule of the sanitizers has its reason", async () => {
  const folder = new URL("../../sanitize/", import.meta.url);
  const files = (await readdir(folder)).filter((name) => name.endsWith(".go"));
  const source = (await Promise.all(files.map((name) => readFile(new URL(name, folder), "utf8")))).join("\n");
  const declared = [...source.matchAll(/newRule\(\s*"(\w+)",\s*"(.*)",?\s*\)/g)];
  assert.deepEqual(rules, Object.fromEntries(declared.map(([, name, reason]) => [name, reason])));
});
