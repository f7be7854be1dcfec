// The agent editor stores numbers and secrets as they were meant, or refuses them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Agent } from "../client";
import { modelsOf, startBrowser, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { listen } from "./loopback";
import {
  assertFault,
  button,
  field,
  inspect,
  keyOf,
  keys,
  link,
  newPage,
  openManager,
  pageFaults,
  save,
  signIn,
} from "./manager";

let server: Turnway;
let browser: Browser;
let model: Model;
const ana = keyOf("ana");
const yamlOf = (page: Page) => field(page, "Tools and flow, as YAML");

/** Calls the API with JSON as text, in which no number is rounded. */
async function send(method: string, path: string, body?: string): Promise<string> {
  const headers = { Authorization: `Bearer ${ana}` };
  const response = await fetch(`${server.url}/ai/v2/aipAgents${path}`, { method, headers, body });
  const text = await response.text();
  assert.ok(response.ok, text);
  return text;
}

async function editing(id: string, members = '"name":"Shop"'): Promise<Page> {
  await send("POST", "/agents", `{"id":"${id}",${members}}`);
  return openManager(browser, `${server.url}/manager/agents/${id}/tools`);
}

/** YAML, and what the config file makes of it. The server is tested with the same table. */
const casesPath = join(import.meta.dirname, "../../internal/config/testdata/values.json");
const cases = JSON.parse(readFileSync(casesPath, "utf8")) as Record<string, unknown>;

before(async () => {
  model = await startModel();
  const config = { models: modelsOf(model), keys, egress: { allow: ["127.0.0.1"] }, agents: [] };
  [server, browser] = await Promise.all([startTurnway(config), startBrowser()]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop(), model.stop()]));

test("the YAML editor reads a value as the config file does, and writes it so that it stays the same", async () => {
  const variablesOf = async (id: string) => (await server.api<Agent>(ana, `GET /agents/${id}`)).variables;
  const configured = { values: Object.values(cases) };
  const page = await editing("typed");
  await yamlOf(page).fill(["variables:\n  values:", ...Object.keys(cases)].join("\n    - "));
  await save(page);
  assert.deepEqual(await variablesOf("typed"), configured);

  await link(page, "Duplicate").click();
  await button(page, "Create agent").click();
  await page.waitForURL("**/agents/typed-copy");
  assert.deepEqual(await variablesOf("typed-copy"), configured);
});

test("a number that cannot be kept is refused at its line or field", async () => {
  const page = await editing("refused");
  for (const [yaml, error] of Object.entries({
    "variables:\n  parcel: 340434161094042557": /^Line 2: variables\.parcel: .*put quotes/,
    "objects:\n  orders:\n    - parcels:\n        - 340434161094042557": /^Line 4: .*parcels\[0\]: .*put quotes/,
    "tools:\n  - {name: t, type: command, description: 1.10}": /^Line 2: .*must be text, not 1\.10/,
    "variables:\n  code: !!int 0x1F": /^Line 2: Unresolved tag/,
  })) {
    await yamlOf(page).fill(yaml);
    await button(page, "Save").click();
    await assertFault(yamlOf(page), error);
  }

  await button(page, "Discard").click();
  await link(page, "Settings").click();
  for (const text of ["0100", "1e3", "99999999999999999999"]) {
    await field(page, "Tokens a day").fill(text);
    await button(page, "Save").click();
    await assertFault(field(page, "Tokens a day"), /whole number/);
  }
});

const schema = '{"type":"object","properties":{"n":{"maximum":9223372036854775807,"multipleOf":0.10}}}';
const longNumbers = `"dailyTokens":9007199254740993,"tools":[{"name":"old","type":"command","parameters":${schema}}]`;

test("stored numbers survive a save and a copy", async () => {
  const page = await editing("long", longNumbers);
  await yamlOf(page).fill((await yamlOf(page).inputValue()).replace("name: old", "name: new"));
  await save(page);
  await link(page, "Duplicate").click();
  await button(page, "Create agent").click();
  await page.waitForURL("**/agents/long-copy");
  for (const id of ["long", "long-copy"]) {
    const stored = await send("GET", `/agents/${id}`);
    assert.ok(stored.includes(`"name":"new","type":"command","parameters":${schema}`), stored);
    assert.match(stored, /"dailyTokens":9007199254740993,/);
  }
});

test("a browser that cannot send a long number refuses to save it", async () => {
  await send("POST", "/agents", `{"id":"aged",${longNumbers}}`);
  const page = await newPage(browser);
  await page.addInitScript("delete JSON.rawJSON");
  await page.goto(`${server.url}/manager/agents/aged/tools`);
  await signIn(page, ana);
  await yamlOf(page).fill((await yamlOf(page).inputValue()).replace("name: old", "name: new"));
  await button(page, "Save").click();
  await assertFault(yamlOf(page), /would round/);
});

test("an edited mask is refused at its line, and the tool still sends its secret", async (t) => {
  const received: (string | undefined)[] = [];
  const shop = createServer((request, response) => {
    received.push(request.headers.authorization);
    response.end("{}");
  });
  const { url, stop } = await listen(shop);
  t.after(stop);
  const tool = { name: "lookup", type: "function", url, headers: { Authorization: "Bearer secret-token" } };
  const page = await editing("masked", `"tools":[${JSON.stringify(tool)}]`);

  const shown = await yamlOf(page).inputValue();
  for (const edit of ['"Bearer ********"', "Bearer ********", '"********new-token"', '"**"', "********new-token"]) {
    await yamlOf(page).fill(shown.replace('"********"', edit));
    await button(page, "Save").click();
    await assertFault(yamlOf(page), /^Line 6: .*to keep the stored secret/);
  }

  await inspect(page, "edited-mask");
  await yamlOf(page).fill(`${shown}    description: Finds an order.\n`);
  await save(page);
  model.reply({ tool: "lookup", args: {} });
  model.reply("Found it.");
  await page.getByRole("textbox", { name: "Message", exact: true }).fill("Find my order");
  await button(page, "Send").click();
  await page.getByText("Found it.").waitFor();
  assert.deepEqual(received, ["Bearer secret-token"]);
});

test("typing in the visitor secret replaces its whole mask, and removing it is confirmed", async () => {
  const page = await editing("signed", '"visitorSecret":"0123456789abcdef"');
  await link(page, "Sharing").click();
  const secret = field(page, "Visitor secret");
  await secret.fill("********fedcba9876543210");
  await button(page, "Save").click();
  await assertFault(secret, /mask that was edited/);
  await button(page, "Discard").click();
  await secret.click();
  await page.keyboard.type("new");
  assert.equal(await secret.inputValue(), "new");
  await secret.fill("");
  await button(page, "Save").click();
  await page.getByRole("dialog").getByText("signed visitors are refused").waitFor();
});

test("a reference to the environment is warned of as it is typed, before saving, and while it is stored", async () => {
  const page = await editing("referring");
  await yamlOf(page).fill(`tools:
  - name: lookup
    type: function
    url: https://api.shop.example/
    headers:
      Authorization: Bearer \${TOKEN}`);
  await page.getByText("${TOKEN} is not filled").waitFor();
  await inspect(page, "reference");
  await button(page, "Save").click();
  await page.getByRole("dialog").getByText("${TOKEN} is not filled").waitFor();
  await button(page, "Save anyway").click();
  await page.getByText(/tools\[0\]\.headers\.Authorization: .*only the config file expands/).waitFor();
});
