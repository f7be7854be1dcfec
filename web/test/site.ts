// A shop's site that embeds the widget from another origin, and what the widget's tests share.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import type { Item, SessionSummary } from "../client";
import type {} from "../widget/api";
import {
  eventually,
  modelsOf,
  newProfile,
  startBrowser,
  startModel,
  startTurnway,
  type Model,
  type Turnway,
} from "./harness";
import { listen, type Listening } from "./loopback";

export const key = "ana-0123456789abcdef";
export const visitorSecret = "a-secret-of-at-least-thirty-two-bytes";
export const greeting = "Hello! How can I help?";
export const picture = (name: string) => join(import.meta.dirname, "../../internal/models/demo/shop/images", name);

export const text = (message: string): Item => ({ type: "text", payload: { message } });
export const says = (...items: Item[]) => JSON.stringify(items);
/** The start of a reply whose last message is a text that goes on. `ending` finishes it. */
export const beginning = (...items: Item[]) => says(...items).slice(0, -'"}}]'.length);
export const ending = (rest: string) => `${rest}"}}]`;

/** Serves a page, with the script's data attributes from its query, under the strictest policy that the docs allow. */
export function startSite(): Promise<Listening> {
  return listen(
    createServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url ?? "/", "http://site");
      if (/^\/[a-z-]+\.png$/.test(pathname)) {
        return void response.writeHead(200, { "Content-Type": "image/png" }).end(readFileSync(picture(pathname)));
      }

      const { from = "", ...data } = Object.fromEntries(searchParams);
      const attributes = Object.entries(data).map(
        ([name, value]) => `data-${name}="${value.replaceAll('"', "&quot;")}"`,
      );
      response.writeHead(200, {
        "Content-Type": "text/html; charset=utf-8",
        "Content-Security-Policy":
          `default-src 'none'; script-src ${from}; connect-src ${from} ${from.replace("http", "ws")}; ` +
          "img-src http: data:; frame-src https:; require-trusted-types-for 'script'; trusted-types dompurify",
      });
      response.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1"><title>Shop</title>
      <main><h1>Shop</h1></main><script src="${from}/widget.js" ${attributes.join(" ")}></script>`);
    }),
  );
}

/** Starts everything for a test file. Its agent "shop" takes visitors from `site` alone. */
export function useShop(agent: object = {}, limits: object = {}) {
  const shop = {} as { model: Model; turnway: Turnway; browser: Browser; site: Listening };
  const faults: string[] = [];

  before(async () => {
    [shop.model, shop.site, shop.browser] = await Promise.all([startModel(), startSite(), startBrowser()]);
    shop.turnway = await startTurnway({
      models: modelsOf(shop.model),
      limits: { visitorTurnsPerMinute: 0, ...limits },
      keys: [{ user: "ana", key }],
      agents: [
        {
          id: "shop",
          owner: "ana",
          public: true,
          uiEngine: true,
          urlPolicy: "any",
          greeting,
          allowedOrigins: [shop.site.url],
          ...agent,
        },
      ],
    });
  });
  afterEach(async () => {
    await Promise.all(shop.browser.contexts().map((context) => context.close()));
    shop.model.reset();
    assert.deepEqual(faults.splice(0), []);
  });
  after(() => Promise.all([shop.browser.close(), shop.turnway?.stop(), shop.model.stop(), shop.site.stop()]));

  /** Opens the site as a new visitor. An uncaught error or a breach of its policy fails the test. */
  async function visit(
    data: Record<string, string> = { open: "" },
    options?: BrowserContextOptions,
    site = shop.site,
  ): Promise<Page> {
    const profile = await newProfile(shop.browser, options);
    profile.on("weberror", (error) => faults.push(String(error.error())));
    profile.on(
      "console",
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    await profile.route("https://127.0.0.1*/**", (route) =>
      route.fulfill({ contentType: "text/html", body: "<h1>How to pitch it</h1>" }),
    );
    const page = await profile.newPage();
    await page.goto(`${site.url}/?${new URLSearchParams({ from: shop.turnway.url, agent: "shop", ...data })}`);
    return page;
  }

  /** The REST path of the session with the newest activity. */
  async function latestSession(): Promise<string> {
    const { data } = await shop.turnway.api<{ data: SessionSummary[] }>(key, "GET /shop/sessions");
    return `/shop/sessions/${data[0]?.sessionId}`;
  }

  return Object.assign(shop, { visit, latestSession });
}

/** Waits for text in the conversation, and fails if it shows twice. */
export function shown(page: Page, words: string) {
  return page.getByRole("group", { name: "Conversation" }).getByText(words, { exact: true }).waitFor();
}

export function composer(page: Page) {
  return page.locator(".composer textarea");
}

export async function type(page: Page, words: string) {
  await composer(page).fill(words);
  await composer(page).press("Enter");
}

/** Waits for the turn to end. */
export function settled(page: Page) {
  return page.locator(".typing").waitFor({ state: "detached" });
}

export async function bubbles(page: Page): Promise<string[]> {
  return (await page.locator(".tw-bubble").allInnerTexts()).map((words) => words.trim());
}

export function tokenFor(sub: string, seconds = 600): string {
  const body = [
    { alg: "HS256", typ: "JWT" },
    { sub, exp: Math.floor(Date.now() / 1000) + seconds },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");

  return `${body}.${createHmac("sha256", visitorSecret).update(body).digest("base64url")}`;
}

export const identify = (page: Page, token: string | null) =>
  page.evaluate((token) => window.Turnway?.identify(token), token);
export const showsOnly = (page: Page, ...expected: string[]) =>
  eventually(expected.join(" / "), async () => (await bubbles(page)).join() === expected.join());

/** Starts to record the details of one of the widget's events, and returns what reads them. */
export async function recordEvents(page: Page, name: string) {
  const details = await page.evaluateHandle((name) => {
    const seen: unknown[] = [];
    window.addEventListener(name, (event) => seen.push((event as CustomEvent).detail));
    return seen;
  }, name);

  return () => details.jsonValue();
}
