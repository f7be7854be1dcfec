// Runs the agents in docs/examples behind the real server, for the tests of remote agents.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cp, mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, afterEach, before } from "node:test";
import { parse } from "yaml";
import type { Agent, EventData, Session, SessionEvent } from "../client";
import { eventually, startModel, startTurnway, type Model, type Turnway } from "./harness";
import { listen, type Listening } from "./loopback";
import { modelKey } from "./model";
import { key } from "./site";

const examples = join(import.meta.dirname, "../../docs/examples");
export const findOrder = { tool: "find_order", args: { order: "A7" } };
export const refund = { tool: "refund", args: { order: "A7" } };

interface Example {
  port: number;
  /** What the agent has printed. */
  output(): string;
  stop(): Promise<void>;
}

/** Runs a copy of an example, with this package's node_modules. `graph` is a file to put in place of its graph.js. */
async function startExample(name: string, model: Model, graph?: string): Promise<Example> {
  const folder = await mkdtemp(join(tmpdir(), "turnway-example-"));
  await cp(join(examples, name), folder, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
  await symlink(join(import.meta.dirname, "../node_modules"), join(folder, "node_modules"));
  if (graph) await cp(graph, join(folder, "graph.js"));

  const env = { PORT: "0", MODEL_URL: model.url, MODEL_KEY: modelKey, MODEL: "scripted" };
  const agent = spawn(process.execPath, ["server.js"], { cwd: folder, env });
  const exited = once(agent, "exit");
  process.once("exit", () => agent.kill("SIGKILL"));
  let output = "";
  for (const stream of [agent.stdout, agent.stderr]) stream.on("data", (data: Buffer) => (output += data.toString()));

  const port = await eventually("the agent to listen", () => {
    assert.equal(agent.exitCode, null, `the agent exited:\n${output}`);
    return Number(/listening on port (\d+)\./.exec(output)?.[1]);
  });
  return {
    port,
    output: () => output,
    async stop() {
      agent.kill("SIGKILL");
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** Passes each request on unchanged, and adds its body to `bodies`. */
function startRecorder(port: number, bodies: unknown[]): Promise<Listening> {
  async function forward(request: IncomingMessage, response: ServerResponse) {
    const body = await text(request);
    bodies.push(JSON.parse(body));
    const { method, headers, url } = request;
    const forwarded = httpRequest(`http://127.0.0.1:${port}${url}`, { method, headers, agent: false })
      .on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)))
      .on("error", () => response.destroy())
      .end(body);
    response.on("close", () => forwarded.destroy());
  }

  return listen(createServer((request, response) => void forward(request, response)));
}

/** Starts the server with an example's own turnway.yaml and a key. `origin` replaces the address of its agent. */
async function startInFront(name: string, origin: string): Promise<Turnway> {
  const file = await readFile(join(examples, name, "turnway.yaml"), "utf8");
  const config = parse(file.replace("http://127.0.0.1:3000", origin)) as { agents: Agent[] };
  return startTurnway({ ...config, keys: [{ user: "ana", key, admin: true }] });
}

/** Starts everything for an example. `check` must accept the body of each request that its agent gets. */
export function useExample<Body>(name: string, check: (body: Body) => unknown, graph?: string) {
  const setup = {} as { model: Model; agent: Example; turnway: Turnway };
  const requests: Body[] = [];
  let recorder: Listening | undefined;
  let earlierOutput = 0;

  before(async () => {
    setup.model = await startModel();
    setup.agent = await startExample(name, setup.model, graph);
    recorder = await startRecorder(setup.agent.port, requests);
    setup.turnway = await startInFront(name, recorder.url);
  });
  afterEach(async () => {
    setup.model.reset();
    earlierOutput = setup.agent.output().length;
    for (const body of requests.splice(0)) await check(body);
  });
  after(() => Promise.all([setup.turnway?.stop(), recorder?.stop(), setup.agent?.stop(), setup.model.stop()]));

  /** The lines that the agent's tools have printed in this test, one for each run of a tool. */
  function toolRuns(): string[] {
    const printed = setup.agent.output().slice(earlierOutput);
    return printed.match(/^(Looked up|Refunded) .*/gm) ?? [];
  }

  /** The messages of the model's latest request, without the instructions, each as "role: text or tools". */
  function modelHistory(): string[] {
    const messages = setup.model.requests.at(-1)?.messages ?? [];
    return messages.slice(1).map(({ role, content, tool_calls = [] }) => {
      const tools = tool_calls.map((call) => `${call.function.name}()`).join(" ");
      return `${role}: ${tools || (typeof content === "string" ? content : JSON.stringify(content))}`;
    });
  }

  return Object.assign(setup, { requests, toolRuns, modelHistory, newChat: () => newChat(setup.turnway, "orders") });
}

/** Starts a session over REST, as a user who is also its editor. */
export async function newChat(turnway: Turnway, agentId: string) {
  const sessionId = randomUUID();
  const path = `/${agentId}/sessions/${sessionId}`;
  await turnway.api(key, `POST /${agentId}/sessions`, { sessionId });

  const post = (action: string, body?: object) => turnway.api(key, `POST ${path}/${action}`, body);

  /** Waits until no turn runs. */
  function settled(): Promise<Session> {
    return eventually("the turn to end", async () => {
      const session = await turnway.api<Session>(key, `GET ${path}`);
      return session.state === "running" ? undefined : session;
    });
  }

  const send = (text: string) => post("events", { type: "user_message", data: { text } });

  async function say(text: string): Promise<Session> {
    await send(text);
    return settled();
  }

  /** Decides every open review. */
  async function decide(decision: "confirm" | "reject", body?: object): Promise<Session> {
    const { pendingReviews } = await settled();
    assert.notEqual(pendingReviews.length, 0, "no review is open");
    for (const { callId } of pendingReviews) await post(`toolCalls/${callId}/${decision}`, body);
    return settled();
  }

  return { sessionId, post, send, say, decide };
}

/** The data of a session's items of one type. */
export function itemsOf<Type extends SessionEvent["type"]>(session: Session, type: Type): EventData[Type][] {
  return session.items.filter((item) => item.type === type).map((item) => item.data as EventData[Type]);
}

/** The texts that the agent has sent in a session. It fails if a turn has failed. */
export function repliesIn(session: Session): string[] {
  assert.deepEqual(itemsOf(session, "error"), []);
  const messages = itemsOf(session, "agent_message").flatMap(({ turn }) => turn.messages);
  return messages.flatMap(({ item }) => (item.type === "text" ? [item.payload.message] : []));
}

/** A session's finished calls, each as "tool: status". */
export function resultsIn(session: Session): string[] {
  return itemsOf(session, "tool_result").map(({ tool, status }) => `${tool}: ${status}`);
}

/** A session's open reviews, as a reviewer sees them. */
export function reviewsIn(session: Session) {
  return session.pendingReviews.map(({ tool, args }) => ({ tool, args }));
}
