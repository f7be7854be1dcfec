// Builds the package @turnway/client into dist/. `npm pack` runs it, and reserves standard output for itself.
import { copyFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { writeDeclarations } from "./declarations";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const entries = { index: "library/index.ts", react: "library/react/index.ts" };

const preactAsReact: Plugin = {
  name: "preact-as-react",
  setup(plugin) {
    plugin.onResolve({ filter: /^preact($|\/)/ }, () => ({ path: join(root, "library/react/preact-adapter.ts") }));
  },
};

await rm(dist, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { ...entries, styles: "library/styles.css" },
  outdir: dist,
  bundle: true,
  // The entries share one TurnwayError, so that instanceof works on the hook's errors.
  splitting: true,
  packages: "external",
  format: "esm",
  target: "es2022",
  plugins: [preactAsReact],
  logLevel: "warning",
});
await writeDeclarations(root, Object.values(entries), join(dist, "types"));
await copyFile(join(root, "../LICENSE"), join(root, "LICENSE"));
