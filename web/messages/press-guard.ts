// Keeps a click or a tap from reaching a control that the reader was not aiming at. Include press-guard.css.
import { Placement } from "./placement";

/** About the time that a person needs to see a change and hold back a click. */
const waitMs = 500;

interface Watched {
  placement: Placement;
  label: string | null;
  /** When its wait ends, by performance.now(). */
  readyAt: number;
  timer?: ReturnType<typeof setTimeout>;
}

/**
 * Makes each control that matches the selector wait after it appears, moves or, if it is a button, changes its label.
 * While it waits, it has `aria-disabled` and `data-waiting`, and refuses a press that begins then or began earlier.
 * The keyboard does not wait, as the focus moves with its control.
 */
export function guardPresses(root: Document | ShadowRoot, selector: string) {
  const watched = new WeakMap<Element, Watched>();
  /** The last press, and the control under it if that one was ready. */
  let press: { at: number; on?: Element } = { at: Infinity };

  function check(control: Element): Watched {
    const label = control instanceof HTMLButtonElement ? control.textContent : null;
    const known = watched.get(control);
    const state = known ?? { placement: new Placement(control), label, readyAt: 0 };
    const hasMoved = state.placement.measure(waitMs);
    if (!known || hasMoved || label !== state.label) wait(control, state);

    state.label = label;
    watched.set(control, state);
    return state;
  }

  function checkAll() {
    for (const control of root.querySelectorAll(selector)) check(control);
  }

  function controlOf({ target }: Event): Element | undefined {
    return (target instanceof Element && target.closest(selector)) || undefined;
  }

  function notePress(event: Event) {
    const control = controlOf(event);
    if (control) check(control);
    press = { at: performance.now(), on: control?.hasAttribute("data-waiting") ? undefined : control };
  }

  function judgeClick(event: Event) {
    const control = controlOf(event);
    const isFromKeyboard = (event as MouseEvent).detail === 0;
    if (!control || isFromKeyboard || control === press.on) return;
    // A browser may give a tap to a control near the finger. That is safe if the control was ready before the touch.
    if (check(control).readyAt <= press.at) return;
    event.preventDefault();
    event.stopPropagation();
  }

  new MutationObserver(checkAll).observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "style", "open", "hidden"],
  });
  addEventListener("resize", checkAll);
  for (const type of ["scroll", "load", "animationend"]) root.addEventListener(type, checkAll, { capture: true });
  root.addEventListener("pointerdown", notePress, { capture: true });
  root.addEventListener("click", judgeClick, { capture: true });
  root.addEventListener("keydown", ignoreHeldEnter, { capture: true });
  // This finds a move that none of the events above reported, before the pointer presses.
  root.addEventListener("pointermove", (event) => {
    const control = controlOf(event);
    if (control) check(control);
  });
}

function wait(control: Element, state: Watched) {
  state.readyAt = performance.now() + waitMs;
  control.setAttribute("data-waiting", "");
  control.setAttribute("aria-disabled", "true");

  clearTimeout(state.timer);
  state.timer = setTimeout(() => {
    state.readyAt = performance.now();
    control.removeAttribute("data-waiting");
    // A busy control has its own reason to be disabled.
    if (control.getAttribute("aria-busy") !== "true") control.removeAttribute("aria-disabled");
  }, waitMs);
}

/** An Enter that is held down would also press whatever gets the focus next. */
function ignoreHeldEnter(event: Event) {
  const { key, repeat, target } = event as KeyboardEvent;
  if (key === "Enter" && repeat && !(target instanceof HTMLTextAreaElement)) event.preventDefault();
}
