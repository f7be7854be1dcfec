import { useEffect, useState } from "preact/hooks";
import type {} from "../widget/api";
import { Snippet } from "./setup";

export interface Catalogue {
  shop: string;
  products: {
    id: string;
    name: string;
    category: string;
    price: string;
    summary: string;
    url: string;
    image: string;
  }[];
  help: { title: string; url: string }[];
}

const suggestions = [
  "Show me backpacks",
  "How long does delivery take?",
  "Where is order A1002?",
  "Refund order A1001",
  "I want to leave a message",
];

const ask = (text: string) => () => window.Turnway?.send(text);

export function Shop({ catalogue: { shop, products, help } }: { catalogue: Catalogue }) {
  const [chatting, setChatting] = useState(false);
  const [command, setCommand] = useState("");

  useEffect(() => {
    const panelShows = () =>
      setChatting(!!document.querySelector("turnway-widget")?.shadowRoot?.querySelector("dialog[open]"));
    for (const name of ["ready", "open", "close"]) addEventListener(`turnway:${name}`, () => setTimeout(panelShows));
    addEventListener("turnway:command", (event) => {
      const { name, args } = (event as CustomEvent<{ name: string; args: unknown }>).detail;
      setCommand(`${name} ${JSON.stringify(args)}`);
    });
  }, []);

  return (
    <div class={chatting ? "shop chatting" : "shop"}>
      <header>
        <p class="brand">
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M2 20L9 6l4 8 3-5 6 11z" />
          </svg>
          {shop}
        </p>
        <nav aria-label="Help">
          {help.map(({ title, url }) => (
            <a href={url}>{title}</a>
          ))}
        </nav>
      </header>
      <main>
        <section class="hero">
          <h1>Gear for the long way round</h1>
          <p class="lead">
            Packs, shelter and layers for slow journeys. Our assistant knows the range, the help pages and your order.
            Try it:
          </p>
          <div class="suggestions">
            {suggestions.map((text) => (
              <button type="button" onClick={ask(text)}>
                {text}
              </button>
            ))}
          </div>
          <div role="status">
            {command && (
              <p class="command">
                This page received the command <code>{command}</code>
              </p>
            )}
          </div>
        </section>
        <section aria-labelledby="range">
          <h2 id="range">The range</h2>
          <ul class="products">
            {products.map(({ name, category, price, url, image }) => (
              <li>
                <a href={url}>
                  <img src={image} alt="" width={640} height={480} />
                  <span class="name">{name}</span>
                </a>
                <p>
                  {price} · {category}
                </p>
              </li>
            ))}
          </ul>
        </section>
        <section class="behind" aria-labelledby="behind">
          <h2 id="behind">Behind the counter</h2>
          <p>
            A refund waits for a person. Ask for one, open{" "}
            <a href="/manager" target="_blank">
              Agent Manager
            </a>{" "}
            with the key that the server printed when it first ran, and confirm it: the chat goes on by itself. You can
            also take the chat over and answer it yourself.
          </p>
          <p>The widget is one line on any page:</p>
          <Snippet agentId="demo" />
        </section>
      </main>
      <footer>{shop} is a made-up shop for the Turnway demo. Nothing is for sale.</footer>
    </div>
  );
}
