type Area = "localStorage" | "sessionStorage";

const keyOf = (name: string[]) => ["turnway", ...name].join(" ");

/** Removes every value whose name starts with these parts and goes on. */
export function removeStoredUnder(area: Area, ...name: string[]) {
  try {
    const keys = Object.keys(window[area]).filter((key) => key.startsWith(`${keyOf(name)} `));
    for (const key of keys) window[area].removeItem(key);
  } catch {
    // Storage that is refused holds nothing.
  }
}

/** One value in the browser's storage. Where that is refused or full, the value lasts as long as the page. */
export class Stored<T> {
  readonly key: string;
  readonly #area: Area;
  #unsaved?: T;

  constructor(area: Area, ...name: string[]) {
    this.#area = area;
    this.key = keyOf(name);
  }

  get(): T | undefined {
    if (this.#unsaved !== undefined) return this.#unsaved;
    try {
      const json = window[this.#area].getItem(this.key) ?? "null";
      return (JSON.parse(json) as T | null) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Returns whether the storage took it. */
  set(value: T): boolean {
    try {
      window[this.#area].setItem(this.key, JSON.stringify(value));
      this.#unsaved = undefined;
      return true;
    } catch {
      this.#unsaved = value;
      return false;
    }
  }
}
