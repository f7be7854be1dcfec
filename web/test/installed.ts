// Packs @turnway/client, and installs it in a project outside the checkout, as its user would.
import { execFile } from "node:child_process";
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import manifest from "../package.json";

export const web = join(import.meta.dirname, "..");

/** What the project adds for itself. `npm ci` has put these versions in npm's cache. */
const ownPackages = [
  "react",
  "react-dom",
  "ws",
  "@types/node",
  "@types/react",
  "@types/react-dom",
  "@types/ws",
] as const;

export interface Project {
  folder: string;
  /** The paths in the tarball. */
  packed: string[];
  /** The packages that installing the tarball alone gave. */
  installed: string[];
  /** Runs Node in the project, and returns what it printed. */
  node(...args: string[]): Promise<string>;
  remove(): Promise<void>;
}

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  // Under `npm test`, the npm_ variables would point npm at this checkout.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_)/.test(name)));
  const { stdout } = await promisify(execFile)(program, args, { cwd, env }).catch(
    (error: Error & { stdout: string }) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    },
  );

  return stdout;
}

export async function installPackage(): Promise<Project> {
  const folder = await mkdtemp(join(tmpdir(), "turnway-consumer-"));
  const report = await run(web, "npm", "pack", "--json", "--pack-destination", folder);
  const [tarball] = JSON.parse(report) as [{ filename: string; files: { path: string }[] }];

  const install = (...names: string[]) =>
    run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...names);
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await install(`./${tarball.filename}`);
  const installed = await readdir(join(folder, "node_modules"));
  await install(...ownPackages.map((name) => `${name}@${manifest.devDependencies[name]}`));

  await cp(join(import.meta.dirname, "consumer"), join(folder, "src"), { recursive: true });
  await copyExamples(join(web, "../docs/client.md"), join(folder, "src/manual"));
  await copyExamples(join(web, "README.md"), join(folder, "src/readme"));

  return {
    folder,
    packed: tarball.files.map(({ path }) => path),
    installed: installed.filter((name) => !name.startsWith(".")),
    node: (...args) => run(folder, process.execPath, ...args),
    remove: () => rm(folder, { recursive: true, force: true }),
  };
}

/** Saves each TypeScript block of a page as a file whose path starts with the prefix. */
async function copyExamples(page: string, prefix: string) {
  const blocks = [...(await readFile(page, "utf8")).matchAll(/^```(tsx?)\n(.*?)^```/gms)];
  if (blocks.length === 0) throw new Error(`${page} has no examples`);
  for (const [i, [, extension, code = ""]] of blocks.entries()) await writeFile(`${prefix}-${i}.${extension}`, code);
}
