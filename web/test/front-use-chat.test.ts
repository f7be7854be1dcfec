// Runs docs/examples/use-chat in the browser, from an origin of its own.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { useServer } from "./front-ends";
import { assertAccessible, eventually, newProfile, screenshot, startBrowser, startTurnway } from "./harness";
import { listen, type Listening } from "./loopback";
import { says, text } from "./site";

const example = join(import.meta.dirname, "../../docs/examples/use-chat");
const exampleApi = "http://127.0.0.1:8080/ai-sdk/demo";
const { outputFiles } = await build({
  entryPoints: [join(example, "chat.jsx")],
  nodePaths: [join(import.meta.dirname, "../node_modules")],
  bundle: true,
  jsx: "automatic",
  format: "esm",
  write: false,
});

let api = "";
function startSite(): Promise<Listening> {
  return listen(
    createServer((request, response) => {
      if (request.url === "/chat.js") {
        response.writeHead(200, { "Content-Type": "text/javascript" });
        response.end(outputFiles[0]?.text.replace(exampleApi, api));
      } else response.writeHead(200, { "Content-Type": "text/html" }).end(readFileSync(join(example, "index.html")));
    }),
  );
}

const site = await startSite();
const browser: Browser = await startBrowser();
const server = useServer(() => Promise.resolve([site.url]));
after(() => Promise.all([browser.close(), site.stop()]));

async function visit(t: TestContext, chatApi = `${server.turnway.url}/ai-sdk/shop`, from = site): Promise<Page> {
  api = chatApi;
  const profile = await newProfile(browser);
  t.after(() => profile.close());
  const page = await profile.newPage();
  await page.goto(from.url);
  return page;
}

async function say(page: Page, words: string) {
  await page.getByLabel("Message").fill(words);
  await page.getByRole("button", { name: "Send" }).click();
}

function shows(page: Page, ...expected: string[]) {
  return eventually(expected.join(" / "), async () => {
    const messages = await page.getByRole("article").allInnerTexts();
    return messages.map((words) => words.replaceAll(/\s+/g, " ").trim()).join() === expected.join();
  });
}

test("the page talks to the demo agent", async (t) => {
  const demo = await startTurnway();
  t.after(() => demo.stop());
  const page = await visit(t, `${demo.url}/ai-sdk/demo`);
  await say(page, "Show me backpacks");
  await page.getByRole("figure").getByText("Ridge Daypack").waitFor();
  await assertAccessible(page);
  await screenshot(page, "use-chat");
});

test("a reload during a turn resumes it, and Stop cancels one", async (t) => {
  const page = await visit(t);
  const held = server.holdReply();
  await say(page, "Hi");
  await shows(page, "Hi", "First words");
  await page.reload();
  await shows(page, "Hi", "First words");
  held.open();
  await shows(page, "Hi", "First words and the rest.");

  void server.holdReply();
  await say(page, "More");
  await shows(page, "Hi", "First words and the rest.", "More", "First words");
  await page.getByRole("button", { name: "Stop" }).click();
  await eventually("the turn to end", () => page.getByRole("button", { name: "Send" }).isEnabled());
  assert.equal(server.model.requests.length, 2);
});

test("a visitor approves a call after a reload, and then gets a person's reply", async (t) => {
  const page = await visit(t);
  server.model.reply({ tool: "subscribe", args: {} });
  await say(page, "Sign me up");
  await page.getByRole("button", { name: "Allow" }).waitFor();
  await page.reload();
  server.model.reply(says(text("Done.")));
  await page.getByRole("button", { name: "Allow" }).click();
  await shows(page, "Sign me up", "One moment. Done.");

  await server.asStaff("reply", { text: "Welcome!" });
  await shows(page, "Sign me up", "One moment. Done.", "Welcome!");
});

test("a page from another origin can read nothing", async (t) => {
  const stranger = await startSite();
  t.after(stranger.stop);
  const page = await visit(t, undefined, stranger);
  await page.getByRole("alert").getByText("Failed to fetch").waitFor();
});
