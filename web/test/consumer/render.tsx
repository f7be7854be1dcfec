// Prints the page's HTML for the props in its argument, as a server renders it.
import { renderToString } from "react-dom/server";
import { App, type AppProps } from "./app.js";

const props = JSON.parse(process.argv[2] ?? "{}") as AppProps;
process.stdout.write(renderToString(<App {...props} />));
