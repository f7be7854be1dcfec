// The page at /: the sample shop with the widget on it, or what to do on a server without the demo agent.
import { render } from "preact";
import { interact, randomId, TurnwayError } from "../client";
import "./demo.css";
import { Setup } from "./setup";
import { Shop, type Catalogue } from "./shop";

const agentId = "demo";

async function loadShop(): Promise<Catalogue> {
  // A request without a prompt stores nothing, and fails if visitors cannot reach the agent.
  await interact(location.origin, { agentId, convoId: randomId() }, { retries: 2 });
  const response = await fetch("/demo/catalogue.json");
  if (!response.ok) throw new TurnwayError("NOT_FOUND", "This server does not serve the sample shop.");
  return (await response.json()) as Catalogue;
}

function addWidget(title: string) {
  const script = Object.assign(document.createElement("script"), { src: "/widget.js" });
  Object.assign(script.dataset, { agent: agentId, title, color: "#23684c" });
  if (matchMedia("(min-width: 1100px)").matches) script.dataset.open = "";
  document.body.append(script);
}

const page = document.getElementById("page") ?? document.body;
loadShop().then(
  (catalogue) => {
    render(<Shop catalogue={catalogue} />, page);
    document.title = `${catalogue.shop} · Turnway demo`;
    addWidget(catalogue.shop);
  },
  (error: Error) => {
    document.querySelector(".bar")?.remove();
    document.title = "Turnway";
    const hasNoDemoAgent = error instanceof TurnwayError && error.code === "NOT_FOUND";
    render(<Setup failure={hasNoDemoAgent ? undefined : error.message} />, page);
  },
);
