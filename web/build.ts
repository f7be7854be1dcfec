// Writes the committed types and bundles: `npm run build` for all, `npm run build -- widget` for one.
import { copyFile } from "node:fs/promises";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type BuildOptions, type Plugin } from "esbuild";
import { generateTypes } from "./generate-types";

const root = import.meta.dirname;
const dist = join(root, "../internal/api/web/dist");
const maxWidgetBytes = 60_000;

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  target: ["es2022", "chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
};

/** Makes an imported style sheet a string, for a shadow root to adopt. */
const cssAsText: Plugin = {
  name: "css-as-text",
  setup(plugin) {
    plugin.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({ ...common, entryPoints: [path], write: false });
      return { contents: outputFiles.map((file) => file.text).join(""), loader: "text" };
    });
  },
};

/**
 * The widget uses only marked's lexer and tokenizer. The package ends by setting up a default instance, which keeps
 * its HTML renderer in the bundle too, so this cuts that ending off.
 */
const markedLexerOnly: Plugin = {
  name: "marked-lexer-only",
  setup(plugin) {
    plugin.onLoad({ filter: /marked\.esm\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const instance = /var (\w+)=new \w+;function \w+\(\w+,\w+\)\{return \1\.parse\(/.exec(source);
      const exported = source.match(/\w+ as (?:Lexer|Tokenizer)\b/g);
      if (!instance || exported?.length !== 2) {
        throw new Error("marked's layout has changed: update markedLexerOnly in build.ts");
      }

      return { contents: `${source.slice(0, instance.index)}export{${exported.join(",")}};` };
    });
  },
};

/** Builds NAME.html, assets/NAME.js and, from the style sheets that it imports, assets/NAME.css. */
async function page(name: string, entry: string) {
  if (!existsSync(join(root, name, entry))) return;
  await build({
    ...common,
    entryPoints: [join(name, entry)],
    format: "esm",
    outfile: join(dist, "assets", `${name}.js`),
  });
  await copyFile(join(root, name, "index.html"), join(dist, `${name}.html`));
}

const entries: Record<string, () => Promise<unknown>> = {
  types: generateTypes,
  async widget() {
    const outfile = join(dist, "widget.js");
    await build({
      ...common,
      entryPoints: ["widget/main.tsx"],
      format: "iife",
      plugins: [cssAsText, markedLexerOnly],
      outfile,
    });
    const size = gzipSync(readFileSync(outfile)).length;
    console.log(`widget.js: ${size} bytes gzipped`);
    if (size > maxWidgetBytes) throw new Error(`widget.js is over its limit of ${maxWidgetBytes} bytes gzipped`);
  },
  client: () =>
    build({
      ...common,
      entryPoints: ["client/index.ts"],
      format: "esm",
      minify: false,
      outfile: join(dist, "client.js"),
    }),
  demo: () => page("demo", "main.tsx"),
  manager: () => page("manager", "main.tsx"),
};

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : Object.keys(entries)) {
  const entry = entries[name];
  if (!entry) throw new Error(`no entry "${name}": choose from ${Object.keys(entries).join(", ")}`);
  await entry();
}
