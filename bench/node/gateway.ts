// The gateway that people write on Node: ws, and partial-json over the model's
// output so far. It checks a key, but has no sanitizers and stores nothing.
import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { parseArgs } from "node:util";
import { Allow, parse } from "partial-json";
import { WebSocketServer, type WebSocket } from "ws";

interface Item {
  type?: string;
  payload?: { message?: string };
}

interface Completion {
  choices: { delta: { content?: string } }[];
}

const { values: flags } = parseArgs({
  options: {
    listen: { type: "string", default: "" },
    model: { type: "string", default: "" },
    key: { type: "string", default: "" },
    // Milliseconds between snapshots; 0 sends one for each token.
    interval: { type: "string", default: "0" },
  },
});
const interval = Number(flags.interval);
// As in Turnway, snapshots past this size are spaced in proportion to it.
const pacedBytes = 3 << 10;
const agent = new Agent({ keepAlive: true, maxFreeSockets: 8192 });

// Uses node:http, which costs less for each chunk than fetch.
function complete(prompt: string, onToken: (token: string) => void, onEnd: (error?: Error) => void): void {
  const options = { method: "POST", agent, headers: { "content-type": "application/json" } };
  const call = request(`http://${flags.model}/v1/chat/completions`, options, (response) => {
    let rest = "";
    response.setEncoding("utf8");
    response.on("data", (data: string) => {
      const events = (rest + data).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) {
        if (event === "data: [DONE]") continue;
        const token = (JSON.parse(event.slice("data: ".length)) as Completion).choices[0]?.delta.content;
        if (token) onToken(token);
      }
    });
    response.on("error", onEnd);
    response.on("end", () => {
      onEnd(response.statusCode === 200 ? undefined : new Error(rest));
    });
  });
  call.on("error", onEnd);
  call.end(JSON.stringify({ model: "mock", stream: true, messages: [{ role: "user", content: prompt }] }));
}

function runTurn(socket: WebSocket, prompt: string): void {
  const turnId = randomUUID();
  const ts = Math.floor(Date.now() / 1000);
  const turnOf = (from: string, items: Item[]) => ({
    from,
    ts,
    messages: items.map((item, i) => ({ from, type: item.type, ts, mid: `${turnId}-${String(i)}`, item })),
  });
  const question = turnOf("human", [{ type: "text", payload: { message: prompt } }]);
  socket.send(JSON.stringify({ type: "sync_chat_history", turns: [question] }));

  let output = "";
  let shown = 0; // the length of the output in the last snapshot
  let items: Item[] = [];
  let chunkIndex = 0;
  let due = 0;
  const sendSnapshot = () => {
    items = (parse(output, Allow.ALL) as Item[]).filter((item) => (item.type === "text" ? item.payload?.message : item.payload));
    if (items.length === 0) return;
    const chunk = JSON.stringify(turnOf("bot", items));
    socket.send(JSON.stringify({ type: "chunk", ui_engine: true, chunk, chunkIndex: chunkIndex++, turnId }));
    shown = output.length;
    due = performance.now() + interval * Math.max(1, chunk.length / pacedBytes);
  };
  complete(
    prompt,
    (token) => {
      output += token;
      if (performance.now() >= due) sendSnapshot();
    },
    (error) => {
      if (error) {
        console.error(error);
        socket.close(1011, "MODEL_ERROR");
        return;
      }
      if (shown < output.length) sendSnapshot();
      socket.send(JSON.stringify({ type: "metadata", metadata: { turns: [question, turnOf("bot", items)] } }));
      socket.close(1000);
    },
  );
}

const { hostname, port } = new URL(`http://${flags.listen}`);
const server = new WebSocketServer({ host: hostname, port: Number(port), path: "/interact", perMessageDeflate: false });
server.on("connection", (socket, upgrade) => {
  socket.on("error", console.error);
  if (upgrade.headers.authorization !== `Bearer ${flags.key}`) {
    socket.close(1008, "UNAUTHORIZED");
    return;
  }
  socket.once("message", (data: Buffer) => {
    runTurn(socket, (JSON.parse(data.toString()) as { prompt: string }).prompt);
  });
});
