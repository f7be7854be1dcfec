/** One value in the browser's storage. Where that is refused or full, the value lasts as long as the page. */
export class Stored<T> {
  readonly key: string;
  readonly #area: "localStorage" | "sessionStorage";
  #unsaved?: T;

  constructor(area: "localStorage" | "sessionStorage", ...name: string[]) {
    this.#area = area;
    this.key = ["turnway", ...name].join(" ");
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

  set(value: T) {
    try {
      window[this.#area].setItem(this.key, JSON.stringify(value));
      this.#unsaved = undefined;
    } catch {
      this.#unsaved = value;
    }
  }
}
