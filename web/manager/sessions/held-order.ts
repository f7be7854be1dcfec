import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { keyOf, type Summary } from "./summary";

/** A pointer that has rested this long is not aiming, and must not keep urgent sessions from the top. */
const holdMs = 8000;

const keyOfRow = (s: Summary) => keyOf(s.agentRid, s.sessionId);

/**
 * Keeps the rows in their places while a pointer is on the list. They still show their latest state, and new rows go
 * to the end. A row that stops matching the filters stays, unless it has left `all` too.
 */
export function useHeldOrder(matching: Summary[], all: Summary[]) {
  const [isHeld, setHeld] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const drawn = useRef(matching);

  drawn.current = useMemo(() => {
    if (!isHeld) return matching;
    const latest = new Map(all.map((s) => [keyOfRow(s), s]));
    const keys = new Set([...drawn.current, ...matching].map(keyOfRow));
    return [...keys].flatMap((key) => latest.get(key) ?? []);
  }, [matching, all, isHeld]);

  function hold() {
    setHeld(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setHeld(false), holdMs);
  }

  // A finger leaves after every touch, so only the timer ends its hold.
  function release({ pointerType }: PointerEvent) {
    if (pointerType !== "touch") setHeld(false);
  }

  useEffect(() => () => clearTimeout(timer.current), []);
  return {
    sessions: drawn.current,
    pointerHandlers: { onPointerMove: hold, onPointerDown: hold, onPointerLeave: release },
  };
}
