import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { asError, type ApiError } from "../api";

/** The time, to the half minute, so that ages such as "5 min" stay current. */
export const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 30_000);

/** Runs one request at a time and keeps its failure. `run` tells whether it succeeded. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const running = useRef(false);

  async function run(action: () => Promise<unknown>): Promise<boolean> {
    if (running.current) return false;
    running.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
      return true;
    } catch (thrown) {
      setState({ busy: false, error: asError(thrown) });
      return false;
    } finally {
      running.current = false;
    }
  }

  return { ...state, run, clear: () => setState({ busy: running.current }) };
}

/** Loads a value when the component appears, and again on `reload`. */
export function useLoaded<T>(load: () => Promise<T>) {
  const [state, setState] = useState<{ value?: T; error?: ApiError }>({});
  const reload = () =>
    load().then(
      (value) => setState({ value }),
      (thrown: unknown) => setState({ error: asError(thrown) }),
    );
  useEffect(() => void reload(), []);
  return { ...state, reload };
}

/** Keeps a scroller at its end as its one child grows, unless the reader has scrolled up. */
export function useFollowEnd() {
  const ref = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const toEnd = () => ref.current?.scrollTo({ top: ref.current.scrollHeight });
  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller?.firstElementChild) return;
    let follow = true;
    let lastTop = 0;
    let stepWasToggled = false;
    const onScroll = () => {
      const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
      follow = atEnd || (follow && scroller.scrollTop >= lastTop);
      lastTop = scroller.scrollTop;
      setFollowing(follow);
    };

    // Opening a step's details must not push it out of sight.
    const onClick = (event: Event) => {
      if (event.target instanceof Element && event.target.closest("summary")) stepWasToggled = true;
    };

    const observer = new ResizeObserver(() => {
      if (follow && !stepWasToggled) toEnd();
      stepWasToggled = false;
    });
    observer.observe(scroller);
    observer.observe(scroller.firstElementChild);
    scroller.addEventListener("scroll", onScroll, { passive: true });
    scroller.addEventListener("click", onClick);
    return () => observer.disconnect();
  }, []);
  return { ref, following, toEnd };
}
