import { useEffect, useRef, useState } from "preact/hooks";
import type { Review } from "../client";

const keepMs = 5000;
/** Reviews that arrive this close together are one group, and keep their order. */
const groupMs = 300;

/**
 * Returns the reviews to draw, from top to bottom, so that no card takes the place of another. The cards stand at the
 * foot of a chat, so a new group goes above the rest. A decided one stays until none has been open for a few seconds,
 * and for as long as the mouse is on it. Give `pointerHandlers` to each card.
 */
export function useKeptReviews(open: Review[]) {
  const kept = useRef<Review[]>([]);
  const group = useRef({ startedAt: -Infinity, size: 0 });
  const [isPointedAt, setPointedAt] = useState(false);
  const [, setClearedAt] = useState(0);

  const has = (reviews: Review[], { callId }: Review) => reviews.some((other) => other.callId === callId);
  for (const review of open.filter((review) => !has(kept.current, review))) {
    const now = performance.now();
    if (now - group.current.startedAt > groupMs) group.current = { startedAt: now, size: 0 };
    kept.current.splice(group.current.size, 0, review);
    group.current.size++;
  }

  const mayClear = kept.current.length > 0 && open.length === 0 && !isPointedAt;
  useEffect(() => {
    if (!mayClear) return;
    const timer = setTimeout(() => {
      kept.current = [];
      setClearedAt(Date.now());
    }, keepMs);
    return () => clearTimeout(timer);
  }, [mayClear]);

  return {
    cards: kept.current.map((review) => ({ review, isOpen: has(open, review) })),
    pointerHandlers: {
      onPointerEnter: () => setPointedAt(true),
      onPointerLeave: () => setPointedAt(false),
    },
  };
}
