// Runs the real server and a real browser for a test file.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { request, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { AxeResults } from "axe-core";
import {
  chromium,
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  type Locator,
  type Page,
} from "playwright-core";
import { modelKey, type Model } from "./model";

export { gate, startModel, type Model } from "./model";

const timeoutMs = 30_000;
const repository = join(import.meta.dirname, "../..");
const axeScript = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

export const desktop = { viewport: { width: 1280, height: 800 } };
export const phone = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };

/** Waits until check returns something truthy. */
export async function eventually<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const result = await check();
    if (result) return result;
  }

  throw new Error(`timed out waiting for ${what}`);
}

/** Returns TURNWAY_TEST_BINARY, or builds one. Go skips the work if nothing has changed. */
async function binary(): Promise<string> {
  if (process.env.TURNWAY_TEST_BINARY) return process.env.TURNWAY_TEST_BINARY;
  const path = join(repository, "bin", "turnway-test");
  await promisify(execFile)("go", ["build", "-buildvcs=false", "-o", path, "./cmd/turnway"], { cwd: repository });
  return path;
}

/** Makes a request with node:http, which takes a fraction of the CPU that fetch does. One test makes 10,000. */
async function send(method: string, url: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  const [response] = (await once(request(url, { method, headers }).end(body), "response")) as [IncomingMessage];
  return { status: response.statusCode ?? 0, body: await text(response) };
}

export interface Turnway {
  url: string;
  port: number;
  /** What the server has printed. On the demo's first run, that includes an admin key. */
  output(): string;
  /** Calls a route under /ai/v2/aipAgents, such as "GET /agents", and fails unless it succeeds. */
  api<T = unknown>(key: string, route: string, body?: object): Promise<T>;
  stop(): Promise<void>;
}

/** The `models` of a config whose default role is the scripted model. */
export function modelsOf(model: Model) {
  return { default: { provider: "openai", baseUrl: model.url, apiKey: modelKey, model: "scripted" } };
}

/** Starts the server with an empty database, and this config file's content or else the demo. */
export async function startTurnway(config?: object): Promise<Turnway> {
  const program = await binary();
  const folder = await mkdtemp(join(tmpdir(), "turnway-"));
  const args = ["serve", "--listen", "127.0.0.1:0", "--database", join(folder, "turnway.db")];
  if (config) {
    await writeFile(join(folder, "turnway.yaml"), JSON.stringify(config, null, 2));
    args.push("--config", "turnway.yaml");
  }

  // An empty environment keeps a developer's own provider keys and settings out of the test.
  const server = spawn(program, args, { cwd: folder, env: {} });
  const exited = once(server, "exit");
  process.once("exit", () => server.kill("SIGKILL"));
  let output = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (data: Buffer) => (output += data.toString()));

  // The server picks its port, so that test files which run together cannot pick the same one.
  const port = await eventually("the server to listen", () => {
    assert.equal(server.exitCode, null, `the server exited:\n${output}`);
    return Number(/listening on 127\.0\.0\.1:(\d+)\s/.exec(output)?.[1]);
  });
  const url = `http://127.0.0.1:${port}`;
  await eventually("the server to be ready", async () => (await send("GET", `${url}/readyz`)).status === 200);

  return {
    url,
    port,
    output: () => output,
    async api<T>(key: string, route: string, body?: object) {
      const [method = "", path] = route.split(" ");
      const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
      const response = await send(method, `${url}/ai/v2/aipAgents${path}`, headers, body && JSON.stringify(body));
      assert.ok(response.status >= 200 && response.status < 300, `${route}: ${response.status} ${response.body}`);
      return JSON.parse(response.body || "null") as T;
    },
    async stop() {
      server.kill("SIGKILL");
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** In order of preference. The headless shell takes far less CPU, because it draws no toolbar for each window. */
const browserNames = [
  "chromium-headless-shell",
  "chrome-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
];

function browserOnPath(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = browserNames.flatMap((name) => folders.map((folder) => join(folder, name)));
  return candidates.find((path) => existsSync(path));
}

/** Starts the browser that CHROMIUM names, or the one on PATH. It can reach nothing but loopback. */
export function startBrowser(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? browserOnPath();
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/** A browser profile of its own: its pages share storage, as one person's tabs do. */
export async function newProfile(browser: Browser, options: BrowserContextOptions = desktop): Promise<BrowserContext> {
  const context = await browser.newContext({ reducedMotion: "reduce", locale: "en-US", ...options });
  context.setDefaultTimeout(timeoutMs);
  await context.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  return context;
}

/** Waits until a control is ready, and returns its centre, for a press that does not follow the control. */
export async function aimAt(control: Locator): Promise<[x: number, y: number]> {
  await eventually("the control to be ready", () => control.isEnabled());
  const box = await control.boundingBox();
  assert.ok(box);
  return [box.x + box.width / 2, box.y + box.height / 2];
}

/** Fails if axe-core finds a serious or critical fault in the page, shadow roots included. */
export async function assertAccessible(page: Page) {
  const hasAxe = await page.evaluate("'axe' in window");
  if (!hasAxe) await page.evaluate(await readFile(axeScript, "utf8"));

  const { violations } = await page.evaluate<AxeResults>(
    "axe.run({ iframes: false, preload: false, resultTypes: ['violations'] })",
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`)),
    [],
  );
}

/** Saves a picture of the page if SCREENSHOTS names a folder. */
export async function screenshot(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  await mkdir(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`) });
}
