import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

type Manifest = Record<string, Record<string, string> | undefined>;

function manifestIn(folder: string): Manifest {
  return JSON.parse(readFileSync(join(import.meta.dirname, folder, "package.json"), "utf8")) as Manifest;
}

for (const example of ["use-chat", "ai-sdk-agent", "langgraph-agent"]) {
  test(`the packages of the example ${example} are the ones that these tests use`, () => {
    const { dependencies, devDependencies } = manifestIn("..");
    const tested = { ...dependencies, ...devDependencies };
    assert.deepEqual({ ...tested, ...manifestIn(`../../docs/examples/${example}`).dependencies }, tested);
  });
}
