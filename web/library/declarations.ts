import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import ts from "typescript";

/**
 * Writes the .d.ts files of the entries, and of the files that those refer to. Each relative import gets a file's
 * whole name, as `moduleResolution: nodenext` requires.
 */
export async function writeDeclarations(root: string, entries: string[], outDir: string) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), (path) => ts.sys.readFile(path)) as {
    config: { compilerOptions: object };
  };
  const shared = ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options;
  // `npm run typecheck` does the checking.
  const options = { ...shared, types: [], noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };

  const files = new Set(entries.map((entry) => join(root, entry)));
  const program = ts.createProgram([...files], options);
  // The set grows during the loop.
  for (const file of files) {
    const text = declarationOf(program, file).replace(/(?<=from "|import\(")\.[^"]*/g, (specifier) => {
      const target = ts.resolveModuleName(specifier, file, options, ts.sys).resolvedModule?.resolvedFileName;
      if (!target) throw new Error(`${file} imports ${specifier}, which does not exist`);
      files.add(target);
      const isFolder = dirname(target) === join(dirname(file), specifier);
      return isFolder ? `${specifier}/index.js` : `${specifier}.js`;
    });

    const path = join(outDir, relative(root, file).replace(/\.tsx?$/, ".d.ts"));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
}

function declarationOf(program: ts.Program, file: string): string {
  let declaration = "";
  const { diagnostics } = program.emit(program.getSourceFile(file), (_, text) => (declaration = text));
  const [problem] = diagnostics;
  if (problem) throw new Error(`${file}: ${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}`);
  return declaration;
}
