// A server with tools and knowledge, which the tests of the standard front ends share.
import { createServer } from "node:http";
import { after, afterEach, before } from "node:test";
import type { Item, SessionSummary } from "../client";
import { gate, modelsOf, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { listen, type Listening } from "./loopback";
import { beginning, ending, key, text, visitorSecret } from "./site";

export const asUser = { Authorization: `Bearer ${key}` };
export const choice: Item = {
  type: "choice",
  payload: { buttons: [{ name: "Yes", request: { type: "text", payload: { message: "Yes" } } }] },
};
export const nameInput = {
  type: "input",
  payload: { field: { id: "name", type: "text", label: "Name" }, onSubmit: { type: "submit_input" } },
} satisfies Item;
export const pixel = "data:image/png;base64,iVBORw0KGgo=";

/** Starts everything for a test file. `origins` gives the allowedOrigins of the agent "shop". */
export function useServer(origins: () => Promise<string[]> = () => Promise.resolve([])) {
  const server = { writes: 0 } as { model: Model; turnway: Turnway; backend: Listening; writes: number };

  before(async () => {
    server.model = await startModel();
    server.backend = await listen(
      createServer((request, response) => {
        if (request.url === "/refund") server.writes++;
        response.end('{"done":true}');
      }),
    );
    const tool = (name: string, type: string, more = {}) => ({
      name,
      type,
      url: `${server.backend.url}/${name}`,
      parameters: { type: "object" },
      ...more,
    });
    server.turnway = await startTurnway({
      models: modelsOf(server.model),
      limits: { visitorTurnsPerMinute: 0 },
      egress: { allow: ["127.0.0.1"] },
      keys: [{ user: "ana", key }],
      agents: [
        {
          id: "shop",
          owner: "ana",
          public: true,
          uiEngine: true,
          visitorSecret,
          allowedOrigins: await origins(),
          reviewNotice: "One moment.",
          tools: [
            tool("lookup", "function"),
            tool("refund", "action"),
            tool("subscribe", "action", { visitorMayConfirm: true }),
          ],
        },
      ],
    });
  });
  afterEach(() => {
    server.model.reset();
    server.writes = 0;
  });
  after(() => Promise.all([server.turnway?.stop(), server.model.stop(), server.backend.stop()]));

  /** Queues a reply that stops after "First words", until the gate is opened. */
  function holdReply() {
    const held = gate();
    server.model.reply(beginning(text("First words")), held, ending(" and the rest."));
    return held;
  }

  /** Calls a route of the session with the newest activity, as staff. */
  async function asStaff(action: string, body?: object) {
    const { data } = await server.turnway.api<{ data: SessionSummary[] }>(key, "GET /shop/sessions");
    await server.turnway.api(key, `POST /shop/sessions/${data[0]?.sessionId}/${action}`, body);
  }

  return Object.assign(server, { holdReply, asStaff });
}
