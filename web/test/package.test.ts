// The package @turnway/client, installed in a project of its own.
import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { build } from "esbuild";
import type { Page } from "playwright-core";
import { randomId, type Item } from "../client";
import { escapeHtml } from "../messages/richtext/html";
import { assertAccessible, eventually, gate, newProfile, screenshot } from "./harness";
import { installPackage, web, type Project } from "./installed";
import { listen, startLink, type Listening } from "./loopback";
import { rendered } from "./richtext-cases";
import { button, everyType, form, options } from "./samples";
import {
  beginning,
  bubbles,
  ending,
  greeting,
  key,
  says,
  showsOnly,
  text,
  tokenFor,
  useShop,
  visitorSecret,
} from "./site";

const shop = useShop(
  {
    allowedOrigins: [],
    visitorSecret,
    tools: [{ name: "open_cart", type: "command", visitorMayConfirm: true, parameters: { type: "object" } }],
  },
  { requestBytes: 20_000 },
);

let project: Project;
let site: Listening;
let pageHtml = "";
/** React reports a wrong attribute, a missing key and a failed hydration in the console. */
const complaints: string[] = [];

before(async () => {
  project = await installPackage();
  const common = { absWorkingDir: project.folder, jsx: "automatic", format: "esm", outdir: "out" } as const;
  await build({ ...common, entryPoints: ["src/script.ts", "src/render.tsx", "src/app.tsx"] });
  await build({ ...common, entryPoints: ["src/browser.tsx"], bundle: true });

  const files = new Map<string, [type: string, body: Buffer]>([
    ["/browser.js", ["text/javascript", await readFile(join(project.folder, "out/browser.js"))]],
    ["/browser.css", ["text/css", await readFile(join(project.folder, "out/browser.css"))]],
  ]);
  site = await listen(
    createServer((request, response) => {
      const [type, body] = files.get(request.url ?? "") ?? ["text/html; charset=utf-8", pageHtml];
      response.writeHead(200, { "Content-Type": type }).end(body);
    }),
  );
});
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(() => Promise.all([site?.stop(), project?.remove()]));

/** Renders consumer/app.tsx in Node with these props, and hydrates it in the browser. */
async function open(props: object): Promise<Page> {
  const json = JSON.stringify(props);
  pageHtml = `<!doctype html><html lang="en"><title>Shop</title><link rel="stylesheet" href="/browser.css">
    <style>main { max-width: 640px; font: 15px/1.45 system-ui } main, [role=log] { display: grid; gap: 12px }</style>
    <main data-props="${escapeHtml(json)}">${await project.node("out/render.js", json)}</main>
    <script type="module" src="/browser.js"></script>`;

  const page = await (await newProfile(shop.browser)).newPage();
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("console", (message) => {
    const isFromNetwork = /^(WebSocket connection|Failed to load resource)/.test(message.text());
    if (message.type() === "error" && !isFromNetwork) complaints.push(message.text());
  });
  await page.route("https://127.0.0.1*/**", (route) => route.fulfill({ contentType: "text/html", body: "A video" }));
  await page.goto(site.url);
  return page;
}

const newChat = (more: object = {}) => ({ server: shop.turnway.url, agentId: "shop", convoId: randomId(), ...more });
const show = (page: Page, props: object) => page.evaluate(`show(${JSON.stringify(props)})`);
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const eventsOf = async (page: Page) => JSON.parse(await page.locator("#events").innerText()) as unknown;
const hasState = (page: Page, state: string) =>
  eventually(`the state "${state}"`, async () => (await page.locator("#state").innerText()) === state);

async function send(page: Page, words: string) {
  await page.getByLabel("Message").fill(words);
  await page.getByLabel("Message").press("Enter");
}

test("the tarball holds only what was built, and installs only what it uses", () => {
  const others = project.packed.filter((path) => !/^dist\/.+\.(js|d\.ts|css)$/.test(path));
  assert.deepEqual(others.sort(), ["LICENSE", "README.md", "package.json"]);
  // DOMPurify brings @types/trusted-types.
  assert.deepEqual(project.installed, ["@turnway", "@types", "dompurify", "marked"]);
});

test("the entries export the documented names, and the main one imports no other package", async () => {
  const namesOf = (entry: string) => project.node("-e", `import("${entry}").then(m => console.log(...Object.keys(m)))`);
  assert.equal(await namesOf("@turnway/client"), "TurnwayError interact randomId upload watch\n");
  assert.equal(await namesOf("@turnway/client/react"), "MessageView TurnView useConversation\n");

  const stdin = { contents: 'export * from "@turnway/client"', resolveDir: project.folder };
  const { metafile } = await build({ stdin, bundle: true, write: false, metafile: true });
  const foreign = Object.keys(metafile.inputs).filter((path) => !path.includes("@turnway/client/"));
  assert.deepEqual(foreign, ["<stdin>"]);

  const reactEntry = await readFile(join(project.folder, "node_modules/@turnway/client/dist/react.js"), "utf8");
  assert.match(reactEntry, /^"use client";/);
});

for (const [module, resolution] of [
  ["esnext", "bundler"],
  ["nodenext", "nodenext"],
] as const) {
  test(`a project and the manual's examples pass tsc --strict with moduleResolution ${resolution}`, async () => {
    const sources = (await readdir(join(project.folder, "src"))).map((name) => `src/${name}`);
    const flags = `--strict --noEmit --target es2022 --jsx react-jsx --module ${module} --moduleResolution ${resolution}`;
    const tsc = join(web, "node_modules/typescript/bin/tsc");
    assert.equal(await project.node(tsc, ...flags.split(" "), ...sources), "");
  });
}

test("a Node script runs a turn, watches, uploads and gets clear errors", async () => {
  const stopped = await listen(createServer());
  await stopped.stop();
  const reply = [text("Größe 🎒"), { type: "choice", payload: { buttons: [button("Tents")] } }] satisfies Item[];
  shop.model.reply(says(...reply));

  const printed = await project.node("--no-experimental-websocket", "out/script.js", shop.turnway.url, stopped.url);
  assert.deepEqual(JSON.parse(printed), {
    replies: [reply, reply, reply],
    uploaded: "note.txt",
    refused: "NOT_FOUND",
    unreachable: "DISCONNECTED",
    withoutSocket: 'TypeError: This runtime has no WebSocket. Pass one, such as that of "ws", as the option WebSocket.',
  });
});

test("a server renders text as it was written, and names a wrong option", async () => {
  const render = (props: object) => project.node("out/render.js", JSON.stringify(props));
  const html = await render({ options: newChat(), messages: [text("<b>Hi</b>"), ...everyType(shop.site)] });
  assert.match(html, /<p id="state">loading<\/p>.*&lt;b&gt;Hi&lt;\/b&gt;/);
  await assert.rejects(render({ options: newChat({ server: "localhost:8080" }) }), /server must start with https/);
  await assert.rejects(render({ options: newChat({ agentId: "" }) }), /agentId is required/);
});

test("the hook greets, streams every type of message, and answers buttons and forms", async () => {
  const page = await open({ options: newChat({ greet: true, inputs: { userName: "Kim" } }) });
  await showsOnly(page, greeting);
  const rest = gate();
  shop.model.reply(beginning(...everyType(shop.site), text("That is")), rest, ending(" all."));
  await send(page, "Show me *everything*");
  await page.getByText("That is").waitFor();
  await hasState(page, "ready replying");
  assert.equal(await page.locator("[data-status=streaming]").getAttribute("aria-busy"), "true");
  await page.getByLabel("Name").fill("Kim");
  rest.open();
  await page.getByText("That is all.").waitFor();
  await hasState(page, "ready");

  assert.equal(await page.getByRole("group", { name: "You", exact: true }).innerText(), "Show me *everything*");
  assert.equal(await page.locator(".tw-bubble strong").innerText(), "range");
  assert.equal(await page.getByRole("link", { name: "full" }).getAttribute("href"), `${shop.site.url}/range`);
  assert.deepEqual(
    await Promise.all([".tw-card", "iframe", "table"].map((all) => page.locator(all).count())),
    [4, 1, 1],
  );
  await page.setViewportSize({ width: 700, height: 2000 });
  for (const colorScheme of ["dark", "light"]) {
    await page.evaluate((scheme) => (document.documentElement.style.colorScheme = scheme), colorScheme);
    await page.addStyleTag({ content: "html { background: Canvas }" });
    await screenshot(page, `package-${colorScheme}`);
    await assertAccessible(page);
  }

  shop.model.reply(says(text("Noted.")));
  await page.getByLabel("Large").check();
  await page.getByLabel("Name").press("Enter");
  await page.getByText("Noted.").waitFor();
  assert.deepEqual(await page.locator("[data-type=form] dd").allInnerTexts(), ["Kim", "Large"]);

  shop.model.reply(says(text("Packs it is.")));
  await press(page, "Packs");
  await page.getByText("Packs it is.").waitFor();
  const shown = await bubbles(page);
  assert.deepEqual(shown.slice(-2), ["I choose Packs", "Packs it is."]);
  await page.reload();
  await showsOnly(page, ...shown);
  assert.equal(shop.model.requests.length, 3);
  assert.match(JSON.stringify(await shop.turnway.api(key, `GET ${await shop.latestSession()}`)), /"userName":"Kim"/);
});

test("the hook cancels, decides a review, and gets a command and a person's reply", async () => {
  const page = await open({ options: newChat({ convoId: undefined }) });
  await hasState(page, "ready");
  shop.model.reply(beginning(text("Once upon")), gate());
  await send(page, "A story");
  await showsOnly(page, "A story", "Once upon");
  await press(page, "Stop");
  await hasState(page, "ready");

  shop.model.reply({ tool: "open_cart", args: { item: "tent" } });
  shop.model.reply(says(text("It is open.")));
  await send(page, "Buy it");
  await press(page, "Confirm open_cart");
  await page.getByText("It is open.").waitFor();
  assert.deepEqual(await eventsOf(page), [{ name: "open_cart", args: { item: "tent" } }]);
  assert.equal(await page.getByRole("button", { name: "Confirm" }).count(), 0);

  const session = await shop.latestSession();
  await shop.turnway.api(key, `POST ${session}/takeover`);
  await shop.turnway.api(key, `POST ${session}/reply`, { text: "**Sorry** <b>Kim</b>" });
  assert.equal(await page.getByRole("group", { name: "Team member" }).innerText(), "Sorry <b>Kim</b>");
  await hasState(page, "ready here");
  assert.deepEqual((await bubbles(page)).slice(0, 3), ["A story", "Once upon", "Buy it"]);
});

test("a message whose confirmation is lost is sent again, and answered once", async (t) => {
  const link = await startLink(shop.turnway.port);
  t.after(link.stop);
  const page = await open({ options: newChat({ server: link.url, greet: true }) });
  await showsOnly(page, greeting);

  link.mode = "deaf";
  shop.model.reply(says(text("Heard once.")));
  await send(page, "Hello?");
  await eventually("the model to be asked", () => shop.model.requests.length === 1);
  await page.locator("[data-status=sending]").waitFor();
  link.mode = "down";
  link.cut();
  await hasState(page, "retrying");

  link.mode = "up";
  await hasState(page, "ready");
  await showsOnly(page, greeting, "Hello?", "Heard once.");
  assert.equal(shop.model.requests.length, 1);
});

test("unmounting closes every socket, and the next mount picks up the running turn", async () => {
  const page = await open({});
  const sockets: { isClosed(): boolean }[] = [];
  page.on("websocket", (socket) => sockets.push(socket));
  const openSockets = () => sockets.filter((socket) => !socket.isClosed()).length;
  const chat = newChat();
  await show(page, { options: chat });

  const rest = gate();
  shop.model.reply(beginning(text("First half")), rest, ending(", second half"));
  await send(page, "Go");
  await showsOnly(page, "Go", "First half");
  await eventually("one socket, in spite of StrictMode", () => openSockets() === 1);
  await show(page, {});
  await eventually("no socket", () => openSockets() === 0);

  await show(page, { options: chat });
  await showsOnly(page, "Go", "First half");
  rest.open();
  await showsOnly(page, "Go", "First half, second half");

  await show(page, { options: newChat({ greet: true }) });
  await showsOnly(page, greeting);
  await eventually("only the new chat's socket", () => openSockets() === 1);
});

test("a failed reply, a refused message and an expired token are errors that the page can recover from", async () => {
  const chat = newChat({ token: tokenFor("kim", -600) });
  const page = await open({ options: chat });
  await hasState(page, "unavailable UNAUTHORIZED");
  await send(page, "Anyone?");
  await page.locator("[data-status=refused]").waitFor();

  await show(page, { options: { ...chat, token: tokenFor("kim") } });
  await hasState(page, "ready");
  shop.model.reply(400);
  await press(page, "Retry");
  await hasState(page, "ready MODEL_ERROR");

  await send(page, "x".repeat(21_000));
  await hasState(page, "ready TOO_LARGE");
  await press(page, "Discard");
  await hasState(page, "ready");

  shop.model.reply(
    says(
      form([
        { id: "note", type: "text", label: "Note" },
        { id: "file", type: "file", label: "File" },
      ]),
    ),
  );
  await send(page, "Again");
  await page.getByLabel("Note").fill("Half");
  await show(page, { options: { ...chat, token: tokenFor("kim", 900) } });
  await page.getByLabel("File").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  shop.model.reply(says(text("Thanks.")));
  await page.getByLabel("Note").press("Enter");
  await page.getByText("Thanks.").waitFor();
  assert.deepEqual(await page.locator("dd").allInnerTexts(), ["Half", "a.txt"]);
  assert.deepEqual((await bubbles(page)).slice(0, 2), ["Anyone?", "Again"]);

  await show(page, { options: { ...chat, token: tokenFor("lee"), greet: true } });
  await showsOnly(page, greeting);
});

test("a URL that the browser refuses is an error too", async () => {
  const page = await open({ options: newChat({ server: `${shop.turnway.url}#chat` }) });
  await hasState(page, "unavailable INVALID_REQUEST");
});

test("MessageView works without the hook", async () => {
  const messages = [
    { type: "choice", payload: { buttons: [button("Tents")] } },
    form([
      { id: "code", type: "text", label: "Code", required: true },
      { id: "size", type: "select", label: "Size", options, defaultValue: "l" },
      { id: "count", type: "number", label: "Count", defaultValue: 2, validation: { min: 1 } },
      { id: "email", type: "email", label: "Email" },
      { id: "notes", type: "textarea", label: "Notes" },
      { id: "gift", type: "checkbox", label: "Gift", defaultValue: true },
    ]),
  ];
  const page = await open({ messages, isReadOnly: true });
  assert.ok(await page.getByRole("button", { name: "Tents" }).isDisabled());
  assert.ok(await page.getByLabel("Code").isDisabled());

  await show(page, { messages });
  await press(page, "Tents");
  await press(page, "Send");
  await page.getByText("This is required.").waitFor();
  assert.equal(await page.getByLabel("Size").inputValue(), "l");
  await page.getByLabel("Size").selectOption("s");
  await page.getByLabel("Code").fill("OLD");
  await press(page, "Send");
  await page.getByRole("alert").getByText("That code has expired.").waitFor();
  await page.getByLabel("Code").fill("NEW");
  await press(page, "Send");
  await page.getByText("Sent", { exact: true }).waitFor();
  assert.deepEqual(await eventsOf(page), ["I choose Tents", { code: "NEW", size: "s", count: 2, gift: true }]);

  await show(page, { messages: [messages[0], form([{ id: "code", type: "text", label: "Another code" }])] });
  await page.getByLabel("Another code").waitFor();
});

test("MessageView draws Markdown as the shared table says", async () => {
  const page = await open({});
  await show(page, { messages: rendered.map(({ markdown, sanitized }) => text(sanitized ?? markdown)) });
  await page.locator(".tw-markdown").first().waitFor({ state: "attached" });

  const [drawn, expected] = await page.evaluate(
    (htmls) =>
      [
        [...document.querySelectorAll(".tw-markdown")],
        htmls.map((html) => new DOMParser().parseFromString(html, "text/html").body),
      ].map((roots) =>
        roots.map((root) => [root.textContent, [...root.querySelectorAll("*")].map((e) => e.localName)]),
      ),
    rendered.map(({ html }) => html),
  );
  assert.deepEqual(drawn, expected);
});

test("MessageView keeps markup as text, drops unsafe URLs, and survives malformed messages", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const url = "javascript:alert(1)";
  const link = { name: markup, request: { type: "open_url", payload: { url } } };
  const page = await open({
    messages: [
      text(`${markup} [a](${url}) ![b](${url})`),
      { type: "cardV2", payload: { title: markup, imageUrl: url, buttons: [link] } },
      { type: "iFrame", payload: { url, layout: "vertical" } },
    ],
  });
  await page.locator(".tw-card").waitFor();
  assert.equal(await page.getByText(markup).count(), 3);
  assert.equal(await page.locator("main :is([href], [src], [onerror])").count(), 0);
  assert.deepEqual(complaints, []);

  const malformed = [null, "text", { type: "video", payload: {} }, { type: "carousel", payload: {} }];
  await show(page, { messages: [...malformed, text("Still here.")] });
  await showsOnly(page, "Still here.");
  assert.match(complaints.splice(0).join(), /TypeError/);

  await show(page, { messages: malformed.map((_, i) => text(`Text ${i}`)) });
  await showsOnly(page, "Text 0", "Text 1", "Text 2", "Text 3");
});
