// Changing who owns an agent and who reaches it.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Agent } from "../client";
import { startBrowser, startTurnway, type Turnway } from "./harness";
import { assertFault, button, field, inspect, keyOf, keys, link, openManager, pageFaults, save } from "./manager";

let server: Turnway;
let browser: Browser;
const [admin, bo, cy] = [keyOf("ana"), keyOf("bo"), keyOf("cy")];
const stored = (id: string, key = bo) => server.api<Agent>(key, `GET /agents/${id}`);

/** Creates an agent of bo's, and opens its Sharing tab. */
async function sharing(definition: { id: string } & Record<string, unknown>, key = bo): Promise<Page> {
  await server.api(bo, "POST /agents", definition);
  return openManager(browser, `${server.url}/manager/agents/${definition.id}/sharing`, key);
}

/** Presses Save, and returns what the question says will open. */
async function openings(page: Page): Promise<string[]> {
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor();
  return page.getByRole("dialog").getByRole("listitem").allInnerTexts();
}

before(async () => {
  [server, browser] = await Promise.all([startTurnway({ keys, agents: [] }), startBrowser()]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(pageFaults.splice(0), []);
});
after(() => Promise.all([browser.close(), server.stop()]));

test("a transfer is confirmed, and a mistyped owner is refused", async () => {
  const page = await sharing({ id: "given", name: "Given" });
  await field(page, "Owner").fill("cyy");
  await field(page, "Owner").press("Enter");
  await page.getByRole("dialog", { name: "Give Given to cyy?" }).waitFor();
  await inspect(page, "transfer");
  await button(page, "Transfer agent").click();
  await assertFault(field(page, "Owner"), /No user named "cyy"/);

  await field(page, "Owner").fill("cy");
  await button(page, "Save").click();
  await button(page, "Go back").click();
  assert.equal((await stored("given")).owner, "bo");
  await button(page, "Save").click();
  await button(page, "Transfer agent").click();
  await page.getByText("No agents yet").waitFor();
  assert.equal((await stored("given", cy)).role, "owner");
});

test("an admin reassigns an agent whose owner's last key was revoked", async () => {
  const { id, key } = await server.api<{ id: string; key: string }>(admin, "POST /keys", { user: "leaver" });
  await server.api(key, "POST /agents", { id: "left", name: "Left", instructions: "Private words." });
  await server.api(admin, `DELETE /keys/${id}`);

  const page = await openManager(browser, `${server.url}/manager/agents`, admin);
  await page.getByText("Owner has no key").waitFor();
  await inspect(page, "orphan-list");
  await page.getByRole("link", { name: /^Left/ }).click();
  await inspect(page, "orphan");
  await button(page, "Reassign").click();
  await field(page, "New owner").fill("boo");
  await button(page, "Transfer agent").click();
  await page.getByText(/no user named "boo"/).waitFor();
  await inspect(page, "reassign");
  await field(page, "New owner").fill("ana");
  await button(page, "Transfer agent").click();
  assert.equal(await field(page, "Instructions").inputValue(), "Private words.");
  assert.equal(await page.getByText("has no key").count(), 0);
});

test("an admin who edits such an agent reassigns it without saving their draft", async () => {
  const { id, key } = await server.api<{ id: string; key: string }>(admin, "POST /keys", { user: "leaver" });
  await server.api(key, "POST /agents", { id: "edited", sharing: { editors: ["ana"] } });
  await server.api(admin, `DELETE /keys/${id}`);

  const page = await openManager(browser, `${server.url}/manager/agents/edited`, admin);
  await field(page, "Greeting").fill("Not yet saved");
  await button(page, "Reassign").click();
  await field(page, "New owner").fill("cy");
  await button(page, "Transfer agent").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  const { owner, greeting } = await stored("edited", cy);
  assert.deepEqual({ owner, greeting }, { owner: "cy", greeting: undefined });
});

test("one question lists all that a save opens, and a name with no key is pointed out", async () => {
  const page = await sharing({ id: "opened", name: "Opened", markings: ["top secret", "billing"] });
  await field(page, "Editors").fill("cy");
  await field(page, "Viewers").fill("anna");
  await field(page, "Markings").fill("top secret");
  await field(page, "Public").check();
  await field(page, "Visitor secret").fill("0123456789abcdef");
  await link(page, "Tools and flow").click();
  await field(page, "Tools and flow, as YAML").fill("tools: [{name: refund, type: command, visitorMayConfirm: true}]");
  assert.deepEqual(await openings(page), [
    "cy can change the agent, see its sessions and decide reviews.",
    "anna can chat with it.",
    "Editors no longer need “billing” to see new sessions.",
    "Anyone can chat with it from any site, with no key. So can every user of the account.",
    "Whoever holds the new visitor secret can chat as any signed visitor.",
    "Whoever chats with it can confirm their own calls of refund.",
  ]);
  await inspect(page, "openings");
  assert.equal((await stored("opened")).public, undefined);
  await button(page, "Open and save").click();
  await page.getByRole("alert").getByText('No user named "anna"').waitFor();
  await link(page, "Sharing").click();
  await page.locator(".field").getByText('No user named "anna"').waitFor();
  await inspect(page, "unknown-user");
  assert.deepEqual((await stored("opened")).markings, ["top secret"]);

  // Taking access away asks nothing.
  await field(page, "Viewers").fill("cy");
  await field(page, "Editors").fill("");
  await field(page, "Allowed sites").fill("https://shop.example");
  await save(page);
  assert.equal(await page.getByText("No user named").count(), 0);
});

test("an editor can change what the API lets them, and is asked before more sites are allowed", async () => {
  const allowedOrigins = ["https://shop.example"];
  const page = await sharing({ id: "sited", public: true, allowedOrigins, sharing: { editors: ["cy"] } }, cy);
  await page.getByText("As an editor, you can change Allowed sites.").waitFor();
  for (const [label, patch] of Object.entries({
    Editors: { sharing: { editors: ["cy", "ana"] } },
    Viewers: { sharing: { viewers: ["ana"] } },
    Markings: { markings: ["billing"] },
    Owner: { owner: "cy" },
    Public: { public: false },
    "Allowed sites": { allowedOrigins: [...allowedOrigins, "https://help.example"] },
    "Visitor secret": { visitorSecret: "0123456789abcdef" },
  })) {
    const allowed = await server.api(cy, "PATCH /agents/sited", patch).then(Boolean, () => false);
    assert.equal(await field(page, label).isEditable(), allowed, label);
  }

  for (const [sites, opening] of Object.entries({
    "": "Any site can embed it.",
    "https://shop.example\n*": "Any site can embed it.",
    "HTTPS://Shop.Example/\nhttps://blog.example": "https://blog.example can embed it.",
  })) {
    await field(page, "Allowed sites").fill(sites);
    assert.deepEqual(await openings(page), [opening]);
    await button(page, "Go back").click();
  }

  assert.equal((await stored("sited")).allowedOrigins?.length, 2);
});

test("the question counts a name that a colleague has just removed", async () => {
  const page = await sharing({ id: "raced", sharing: { viewers: ["cy", "ana"] } });
  await field(page, "Viewers").fill("cy");
  await server.api(bo, "PATCH /agents/raced", { sharing: { viewers: ["ana"] } });
  assert.deepEqual(await openings(page), ["cy can chat with it."]);
});

test("a new agent that is public is confirmed, and a hidden agent's ID is refused at its field", async () => {
  await server.api(cy, "POST /agents", { id: "hidden" });
  const page = await openManager(browser, `${server.url}/manager/new-agent`, bo);
  await field(page, "Name").fill("Hidden");
  await link(page, "Sharing").click();
  await field(page, "Public").check();
  await button(page, "Create agent").click();
  await button(page, "Open and save").click();
  await assertFault(field(page, "ID"), /taken/);
});
