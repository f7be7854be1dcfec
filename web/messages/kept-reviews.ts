import { useEffect, useRef, useState } from "preact/hooks";
import type { Review } from "../client";

const keepMs = 5000;
/** Reviews that arrive this close together are one group, and keep their order. */
const groupMs = 300;

/**
 * Returns the reviews to draw, from top to bottom, so that no card takes the place of another. The cards stand at the
 * foot of a chat, so a new group goes above the rest. A decided one stays until none has been open for a few seconds,
 * and for as long as the mouse is on it. Decided cards also go when they have kept every open one out of sight for
 * that long. Give each card its `props`.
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

  const openIds = open.map(({ callId }) => callId);
  const { isOutOfSight, refFor } = useSight(openIds);
  const hasDecided = kept.current.length > open.length;
  const mayClear = hasDecided && (open.length === 0 ? !isPointedAt : isOutOfSight);
  useEffect(() => {
    if (!mayClear) return;
    const timer = setTimeout(() => {
      kept.current = kept.current.filter((review) => has(open, review));
      setPointedAt(false); // A card that is removed gets no pointerleave.
      setClearedAt(Date.now());
    }, keepMs);
    return () => clearTimeout(timer);
  }, [mayClear, openIds.join()]);

  return kept.current.map((review) => ({
    review,
    isOpen: has(open, review),
    props: {
      ref: refFor(review.callId),
      onPointerEnter: () => setPointedAt(true),
      onPointerLeave: () => setPointedAt(false),
    },
  }));
}

/** Tells whether the elements with these ids are all scrolled out of sight. Give each element `refFor(id)`. */
function useSight(ids: string[]) {
  const elements = useRef(new Map<string, Element>());
  const [isOutOfSight, setOutOfSight] = useState(false);

  useEffect(() => {
    const inSight = new Set<Element>();
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) inSight.add(target);
        else inSight.delete(target);
      }

      setOutOfSight(inSight.size === 0);
    });

    for (const [id, element] of elements.current) {
      if (ids.includes(id)) observer.observe(element);
    }

    return () => observer.disconnect();
  }, [ids.join()]);

  const refFor = (id: string) => (element: Element | null) => {
    if (element) elements.current.set(id, element);
    else elements.current.delete(id);
  };

  return { isOutOfSight, refFor };
}
