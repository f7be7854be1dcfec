import { useLayoutEffect, useRef, useState } from "preact/hooks";

const slackPx = 40;

/** Keeps a scroller at its end as its content grows, until the reader scrolls up or starts on a form. */
export function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [behind, setBehind] = useState(false);

  function toEnd() {
    following.current = true;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    setBehind(false);
  }

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const atEnd = () => element.scrollHeight - element.scrollTop - element.clientHeight < slackPx;
    const inForm = () => element.querySelector("form:focus-within") !== null;
    let lastTop = 0;

    element.addEventListener("scroll", () => {
      // Growth alone also leaves the end behind, so only a move upwards stops the following.
      if (atEnd()) following.current = !inForm();
      else if (element.scrollTop < lastTop) following.current = false;
      lastTop = element.scrollTop;
      setBehind(!following.current && !atEnd());
    });
    element.addEventListener("focusin", () => {
      if (inForm()) following.current = false;
    });
    const observer = new ResizeObserver(() => (following.current ? toEnd() : setBehind(!atEnd())));
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);

  return { scroller, behind, toEnd };
}
