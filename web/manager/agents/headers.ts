/** HTTP headers as a field holds them: `Name: value`, one to a line. */
import { ApiError, type JsonObject } from "../api";

export function writeHeaders(headers: JsonObject): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value as string}`);
  return lines.join("\n");
}

/** Throws an ApiError at the path. It never quotes a line, which may be a secret. */
export function readHeaders(path: string, text: string): Record<string, string> {
  const headers: [name: string, value: string][] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const refusal = (message: string) => new ApiError("INVALID_REQUEST", `line ${index + 1} ${message}`, path);
    const [, name, value] = /^([^:\s]+)\s*:\s*(.+)$/.exec(line.trim()) ?? [];
    if (!name || !value) throw refusal("must be written as Name: value");

    const isRepeated = headers.some(([other]) => other.toLowerCase() === name.toLowerCase());
    if (isRepeated) throw refusal(`repeats the header ${name}`);
    headers.push([name, value]);
  }

  return Object.fromEntries(headers);
}
