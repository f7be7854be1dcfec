import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Server, type Socket } from "node:net";

export interface Listening {
  url: string;
  port: number;
  /** Breaks every open connection. */
  cut: () => void;
  stop: () => Promise<void>;
}

/** Starts a server on a free loopback port. */
export async function listen(server: Server): Promise<Listening> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const cut = () => sockets.forEach((socket) => socket.destroy());

  async function stop() {
    const closed = once(server.close(), "close");
    cut();
    await closed;
  }

  return { url: `http://127.0.0.1:${port}`, port, cut, stop };
}

export interface Link extends Listening {
  /** "down" refuses new connections. On a "deaf" one the server gets what a WebSocket sends, and its own frames are lost. */
  mode: "up" | "down" | "deaf";
}

/** A network that a test can break, between the browser and a server of the test's own. */
export async function startLink(port: number): Promise<Link> {
  const server = createServer((client) => {
    if (link.mode === "down") return void client.destroy();
    const upstream = connect(port, "127.0.0.1");
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      one.on("error", () => other.destroy()).on("close", () => other.end());
    }

    client.pipe(upstream);

    let isWebSocket = false;
    upstream.on("data", (data) => {
      const isLost = isWebSocket && link.mode === "deaf";
      if (!isLost) client.write(data);
      isWebSocket ||= data.toString("latin1").startsWith("HTTP/1.1 101");
    });
  });
  const link: Link = { ...(await listen(server)), mode: "up" };
  return link;
}
