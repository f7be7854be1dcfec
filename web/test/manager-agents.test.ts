// Creating, editing, sharing and trying agents.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import { eventually, modelsOf, startBrowser, startModel, startTurnway, type Model, type Turnway } from "./harness";
import {
  assertFault,
  button,
  conversation,
  field,
  inspect,
  keyOf,
  keys,
  link,
  openManager,
  pageFaults,
  save,
} from "./manager";

let server: Turnway;
let browser: Browser;
let model: Model;
const ana = keyOf("ana");
const stored = (id: string) => server.api<Record<string, unknown>>(ana, `GET /agents/${id}`);

async function editing(definition: { id: string } & Record<string, unknown>, tab = ""): Promise<Page> {
  await server.api(ana, "POST /agents", definition);
  return openManager(browser, `${server.url}/manager/agents/${definition.id}${tab}`);
}

async function ask(page: Page, text: string) {
  await page.getByRole("textbox", { name: "Message", exact: true }).fill(text);
  await button(page, "Send").last().click();
}

before(async () => {
  model = await startModel();
  [server, browser] = await Promise.all([startTurnway({ models: modelsOf(model), keys, agents: [] }), startBrowser()]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop(), model.stop()]));

test("an agent is created, with each error at its field, and deleted", async () => {
  const page = await openManager(browser, `${server.url}/manager/agents`);
  await page.getByText("No agents yet").waitFor();
  await link(page, "New agent").click();
  await button(page, "Create agent").click();
  await assertFault(field(page, "ID"), /required/);
  await field(page, "Name").fill("Café Help");
  await field(page, "Instructions").fill("You help with orders.");
  await field(page, "Always allowed links").fill("https://shop.example/help/, shop.example/faq");
  await link(page, "Sharing").click();
  await button(page, "Create agent").click();
  await assertFault(field(page, "Always allowed links"), /shop\.example\/faq.*http or https URL/);
  await inspect(page, "new-agent");
  await field(page, "Always allowed links").fill("https://shop.example/help/\n");
  await field(page, "Model calls in a turn").fill("many");
  await button(page, "Create agent").click();
  await assertFault(field(page, "Model calls in a turn"), /whole number/);
  await field(page, "Model calls in a turn").fill("4");
  await button(page, "Create agent").click();
  await page.waitForURL("**/agents/cafe-help");
  const { name, instructions, allowedUrls, maxSteps } = await stored("cafe-help");
  assert.deepEqual(
    [name, instructions, allowedUrls, maxSteps],
    ["Café Help", "You help with orders.", ["https://shop.example/help/"], 4],
  );

  await link(page, "Duplicate").click();
  await field(page, "ID").fill("cafe-help");
  await button(page, "Create agent").click();
  await assertFault(field(page, "ID"), /taken/);
  await page.goBack();
  await button(page, "Delete").click();
  await button(page, "Delete agent").click();
  await page.getByText("No agents yet").waitFor();
  await page.goBack();
  await page.getByText("Agent not found").waitFor();
});

test("a fault in tools is shown at its line, and a save keeps secrets and others' changes", async () => {
  const lookup = {
    name: "lookup",
    type: "function",
    url: "https://api.shop.example/orders",
    headers: { Authorization: "Bearer secret-token" },
  };
  const page = await editing({ id: "tooled", tools: [lookup], variables: { tone: "warm", sign: "Ana" } }, "/tools");
  const yaml = field(page, "Tools and flow, as YAML");
  const before = await yaml.inputValue();
  assert.doesNotMatch(before, /secret-token/);
  const withTool = (tool: string) => before.replace("variables:", `${tool}variables:`).replace("  sign: Ana\n", "");

  await yaml.fill(withTool("  - name: refund\n    type: action\n    url: ftp://api.shop.example\n"));
  await link(page, "Settings").click();
  await button(page, "Save").click();
  await assertFault(yaml, /^Line 9: tools\[1\]\.url/);
  await inspect(page, "tools");
  await yaml.fill(withTool("  - name: refund\n\ttype: action\n"));
  await button(page, "Save").click();
  await assertFault(yaml, /^Line 8: Tabs/);
  await yaml.fill(`${before}tols: []\n`);
  await button(page, "Save").click();
  await assertFault(yaml, /^Line 10: .*tols/);

  await yaml.fill(withTool("  - {name: open_cart, type: command}\n"));
  await link(page, "Sessions").click();
  await server.api(ana, "PATCH /agents/tooled", { greeting: "Changed meanwhile" });
  await Promise.all([page.waitForResponse(/\/agents\?/), page.evaluate(() => dispatchEvent(new Event("focus")))]);
  await link(page, "Agents").click();
  await page.getByRole("link", { name: /^tooled/ }).click();
  await save(page);
  const { tools, variables, greeting } = await stored("tooled");
  assert.deepEqual(tools, [
    { ...lookup, headers: { Authorization: "********" } },
    { name: "open_cart", type: "command" },
  ]);
  assert.deepEqual([variables, greeting], [{ tone: "warm" }, "Changed meanwhile"]);
});

test("sharing gives an editor the form and a viewer the chat", async () => {
  const page = await editing({ id: "shared", name: "Shared" }, "/sharing");
  const address = `${server.url}/manager/agents/shared`;
  const cy = await openManager(browser, address, keyOf("cy"));
  await cy.getByText("Agent not found").waitFor();

  await field(page, "Editors").fill("bo\nno!body");
  await button(page, "Save").click();
  await button(page, "Open and save").click();
  await assertFault(field(page, "Editors"), /no!body/);
  await field(page, "Editors").fill("bo");
  await field(page, "Viewers").fill("cy");
  await field(page, "Public").check();
  await save(page, "Open and save");
  await page.getByText('data-agent="shared"').waitFor();
  await inspect(page, "sharing");

  const bo = await openManager(browser, address, keyOf("bo"));
  await field(bo, "Greeting").fill("Hello from Bo");
  await save(bo);
  await link(bo, "Sharing").click();
  assert.equal(await field(bo, "Editors").isEditable(), false);
  assert.equal(await button(bo, "Delete").count(), 0);

  await cy.reload();
  await button(cy, "Show the greeting").click();
  await conversation(cy).getByText("Hello from Bo").waitFor();
  assert.equal(await field(cy, "Instructions").count(), 0);
  await inspect(cy, "viewer");
});

test("uploaded knowledge reaches the model, and a file that cannot be read says why", async () => {
  const page = await editing({ id: "learned" }, "/knowledge");
  await page.getByText("No documents yet").waitFor();
  const file = (name: string, content: string) => ({
    name,
    mimeType: "application/octet-stream",
    buffer: Buffer.from(content),
  });
  await field(page, "Library").selectOption("faqs");
  await field(page, "Choose files").setInputFiles([
    file("returns.md", "# Returns\n\nKayaks can be returned within 45 days."),
    file("prices.pdf", "%PDF-1.7"),
  ]);
  const documents = page.getByRole("list", { name: "Documents" }).getByRole("listitem");
  await documents.filter({ hasText: /returns\.md.*FAQs/ }).waitFor();
  await page.getByText(/prices\.pdf was not added: .*\.md/).waitFor();
  assert.equal(await documents.count(), 1);

  model.reply("Within 45 days.");
  await ask(page, "Can kayaks be returned?");
  await conversation(page).getByText("Given 1 passage of knowledge").waitFor();
  assert.match(JSON.stringify(model.requests.at(-1)), /within 45 days/);
  await inspect(page, "knowledge");

  await button(page, "Remove returns.md").click();
  await button(page, "Remove").click();
  await page.getByText("No documents yet").waitFor();
});

test("the preview takes a form on the web, and shows what another channel makes of the same reply", async () => {
  const page = await editing({ id: "tried", name: "Support", uiEngine: true }, "/preview");
  const reply = JSON.stringify([
    { type: "text", payload: { message: "We’re **glad** to help" } },
    { type: "form", payload: { fields: [{ id: "town", label: "Town" }], submitButton: { label: "Go on" } } },
    {
      type: "choice",
      payload: {
        buttons: ["Returns", "Shipping"].map((name) => ({
          name,
          request: { type: "text", payload: { message: `About ${name}` } },
        })),
      },
    },
  ]);
  model.reply(reply);
  await ask(page, "Help me");
  await conversation(page)
    .getByText(/tokens in/)
    .waitFor();
  await field(page, "Town").fill("Leeds");
  model.reply("Thank you.");
  await button(page, "Go on").click();
  await conversation(page).getByText("Thank you.").waitFor();
  await eventually("the form to be closed", async () => (await button(page, "Go on").count()) === 0);
  await inspect(page, "preview");

  model.reply(reply);
  await field(page, "Channel").selectOption("telephony");
  await button(page, "Ask again: Help me").click();
  await conversation(page).getByText("1 part removed or changed").waitFor();
  assert.equal(await field(page, "Town").count(), 0);

  const { data } = await server.api<{ data: { kind: string; channel: string }[] }>(ana, "GET /tried/sessions");
  assert.deepEqual(
    data.map(({ kind, channel }) => `${kind} ${channel}`),
    ["preview telephony", "preview web-chat"],
  );
});

test("an address that names nothing says so", async () => {
  const page = await openManager(browser, `${server.url}/manager/nowhere`);
  await page.getByText("Page not found").waitFor();
  await link(page, "Go to the sessions").click();
  await page.getByRole("heading", { name: "Sessions" }).waitFor();
});

test("the time zone and the sharing of a user's details are settings", async () => {
  const page = await editing({ id: "clock" });
  await field(page, "Time zone").fill("Lisbon");
  await button(page, "Save").click();
  await assertFault(field(page, "Time zone"), /IANA name/);
  await field(page, "Time zone").fill("Europe/Lisbon");
  await field(page, "Knows the user’s details").uncheck();
  await save(page);
  await inspect(page, "time-zone");
  const { timezone, shareConvoData } = await stored("clock");
  assert.deepEqual({ timezone, shareConvoData }, { timezone: "Europe/Lisbon", shareConvoData: false });
});
