// Serves graph.js with LangGraph's own server, and puts an AG-UI endpoint in front of that.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { LangGraphAgent } from "@ag-ui/langgraph";
import { startServer } from "@langchain/langgraph-api/server";

const { PORT = 3000 } = process.env;

// `langgraph dev` starts this same server. If yours runs already, give the adapter its URL instead.
const graphs = { orders: "graph.js:graph" };
const { host } = await startServer({ host: "127.0.0.1", port: 0, nWorkers: 10, cwd: import.meta.dirname, graphs });
const deploymentUrl = `http://${host}`;
console.log(`LangGraph is at ${deploymentUrl}`);

async function run(request, response) {
  const input = await json(request);
  // An adapter holds the state of one run, so each request gets its own.
  const adapter = new LangGraphAgent({ deploymentUrl, graphId: "orders" });
  response.on("close", () => adapter.abortRun());
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  adapter.run(input).subscribe({
    next: (event) => response.write(`data: ${JSON.stringify(event)}\n\n`),
    complete: () => response.end(),
  });
}

const server = createServer((request, response) => {
  run(request, response).catch((error) => {
    console.error(error);
    response.writeHead(400).end();
  });
});
server.listen(PORT, "127.0.0.1", () => console.log(`The agent is listening on port ${server.address().port}.`));
