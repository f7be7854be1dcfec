// A Node script that uses the main entry. It prints what it saw, as JSON.
import { interact, randomId, TurnwayError, upload, watch, type TurnProps } from "@turnway/client";
import WebSocket from "ws";

const [server = "", stoppedServer = ""] = process.argv.slice(2);
const chat = { agentId: "shop", convoId: randomId() };

const itemsOf = (turn?: TurnProps) => turn?.messages.map(({ item }) => item);
const codeOf = (error: unknown) => (error instanceof TurnwayError ? error.code : String(error));

let streamed: TurnProps | undefined;
const { turns } = await interact(server, { ...chat, prompt: "Hi" }, { WebSocket, onTurn: (turn) => (streamed = turn) });

const watched = await new Promise<TurnProps>((resolve) => {
  const stop = watch(server, [{ agentId: chat.agentId, sessionId: chat.convoId, after: 0 }], {
    WebSocket,
    onFrame(frame) {
      if (frame.type !== "event" || frame.event.type !== "agent_message") return;
      stop();
      resolve(frame.event.data.turn);
    },
  });
});

// This closes a socket that is still connecting.
watch(server, [], { WebSocket, onFrame() {} })();

const seen = {
  replies: [streamed, turns.at(-1), watched].map(itemsOf),
  uploaded: (await upload(server, chat, new File(["a note"], "note.txt"))).name,
  refused: await interact(server, { ...chat, agentId: "missing" }, { WebSocket }).catch(codeOf),
  unreachable: await interact(stoppedServer, chat, { WebSocket, retries: 1 }).catch(codeOf),
  withoutSocket: await interact(server, chat).catch(codeOf),
};
console.log(JSON.stringify(seen));
