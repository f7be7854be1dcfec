// Hydrates the page. The test then gives it new props with window.show.
import "@turnway/client/styles.css";
import { hydrateRoot } from "react-dom/client";
import { App, type AppProps } from "./app.js";

const container = document.querySelector("main")!;
const props = JSON.parse(container.dataset.props ?? "{}") as AppProps;
const root = hydrateRoot(container, <App {...props} />);
Object.assign(window, { show: (next: AppProps) => root.render(<App {...next} />) });
