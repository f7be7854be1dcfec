/** Calls to the REST API, as the signed-in user. */
import { TurnwayError, type JsonObject, type Refusal } from "../client";

const prefix = "/ai/v2/aipAgents";

export type { JsonObject };

export interface Page<T> {
  data: T[];
  nextPageToken?: string;
}

export class ApiError extends Error {
  /** `path` names the faulty value of the request, such as `tools[1].url`. */
  constructor(
    readonly code: string,
    message: string,
    readonly path = "",
  ) {
    super(message);
  }
}

export function asError(thrown: unknown): ApiError {
  if (thrown instanceof ApiError) return thrown;
  if (thrown instanceof TurnwayError) return new ApiError(thrown.code, thrown.message);
  return new ApiError("INTERNAL", thrown instanceof Error ? thrown.message : String(thrown));
}

/** Writes JSON that is used as it is. A browser that gives a reviver a number's source also has this. */
const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** A number as it was written, which JavaScript might round or spell in another way. */
export class ExactNumber {
  constructor(readonly text: string) {}

  /** A browser without rawJSON can send only the 15 digits that a JavaScript number always keeps. */
  canBeSent(): boolean {
    return Boolean(rawJSON) || this.text.replace(/[eE].*|\D/g, "").length <= 15;
  }

  toJSON(): unknown {
    return rawJSON ? rawJSON(this.text) : Number(this.text);
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** A template tag that keeps each value inside one segment or parameter of a URL. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export class Api {
  constructor(
    readonly key: string,
    private readonly onUnauthorized?: () => void,
    private readonly reviver?: typeof keepDigits,
  ) {}

  /** An Api whose replies keep their long numbers whole. */
  verbatim(): Api {
    return new Api(this.key, this.onUnauthorized, keepDigits);
  }

  /** An Api whose replies keep every number as it was written, for values that are to be sent back. */
  exact(): Api {
    return new Api(this.key, this.onUnauthorized, keepSpelling);
  }

  get<T>(path: string): Promise<T> {
    return this.send<T>("GET", path);
  }

  async send<T>(method: string, path: string, body?: object): Promise<T> {
    const text = await this.text(method, path, body);
    return JSON.parse(text || "null", this.reviver) as T;
  }

  /** Reads every page of a list. */
  async all<T>(path: string): Promise<T[]> {
    const items: T[] = [];
    let token: string | undefined = "";
    while (token !== undefined) {
      const page: Page<T> = await this.page<T>(path, token);
      items.push(...page.data);
      token = page.nextPageToken;
    }

    return items;
  }

  page<T>(path: string, token: string): Promise<Page<T>> {
    return this.get(path + (path.includes("?") ? "&" : "?") + url`pageSize=1000&pageToken=${token}`);
  }

  private async text(method: string, path: string, body?: object): Promise<string> {
    const headers = new Headers({ Authorization: `Bearer ${this.key}` });
    const isForm = body instanceof FormData;
    if (body && !isForm) headers.set("Content-Type", "application/json");

    let response: Response;
    let text: string;
    try {
      response = await fetch(prefix + path, {
        method,
        headers,
        body: isForm ? body : JSON.stringify(body, writeDigits),
      });
      text = await response.text();
    } catch {
      throw new ApiError("UNAVAILABLE", "The server cannot be reached. Check the connection and try again.");
    }

    if (response.ok) return text;
    if (response.status === 401) this.onUnauthorized?.();
    throw refusal(response.status, text);
  }
}

/** Makes a bigint of a whole number that JavaScript would round, where the browser can. */
export function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const rounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return rounded && context?.source && /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

/** The replacer that undoes keepDigits. */
export function writeDigits(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? new ExactNumber(String(value)).toJSON() : value;
}

function keepSpelling(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  return typeof value === "number" && source && source !== String(value) ? new ExactNumber(source) : value;
}

function refusal(status: number, body: string): ApiError {
  try {
    const { error } = JSON.parse(body) as { error: Refusal };
    return new ApiError(error.code, error.message, error.details?.path);
  } catch {
    return new ApiError("UNAVAILABLE", `The server, or a proxy before it, answered with status ${status}.`);
  }
}
