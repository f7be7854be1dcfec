/** Tells whether the page has moved an element on the screen. The reader's own scrolling does not count. */
export class Placement {
  readonly #element: Element;
  readonly #scrollers: Element[] = [];
  #onScreen: number[] = [];
  /** Its place within the scrolled content, and the heights of that content. Scrolling changes neither. */
  #inLayout: number[] = [];
  #layoutChangedAt = -Infinity;

  constructor(element: Element) {
    this.#element = element;
    for (let parent = element.parentElement; parent; parent = parent.parentElement) {
      if (/auto|scroll/.test(getComputedStyle(parent).overflow)) this.#scrollers.push(parent);
    }
  }

  /**
   * Returns whether the element has moved since the last call. A scroll within `afterLayoutMs` of a change in the
   * layout counts as a move, because that is how a log follows its end.
   */
  measure(afterLayoutMs: number): boolean {
    const { x, y, width, height } = this.#element.getBoundingClientRect();
    const sum = (size: "scrollLeft" | "scrollTop" | "scrollHeight" | "clientHeight") =>
      this.#scrollers.reduce((total, scroller) => total + scroller[size], 0);
    const onScreen = [x, y, width, height];
    const inLayout = [
      x + sum("scrollLeft"),
      y + sum("scrollTop"),
      width,
      height,
      sum("scrollHeight"),
      sum("clientHeight"),
    ];

    const now = performance.now();
    if (differ(inLayout, this.#inLayout)) this.#layoutChangedAt = now;
    const hasMoved = differ(onScreen, this.#onScreen) && now - this.#layoutChangedAt < afterLayoutMs;
    this.#onScreen = onScreen;
    this.#inLayout = inLayout;
    return hasMoved;
  }
}

/** Ignores the fractions of a pixel that scrolling rounds away. */
function differ(now: number[], before: number[]): boolean {
  return now.some((value, i) => Math.abs(value - (before[i] ?? value)) > 1);
}
