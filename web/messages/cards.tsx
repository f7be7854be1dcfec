import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Button, Card } from "../client";
import type { Host } from "./host";
import { Icon } from "./icon";
import { Markdown } from "./markdown";
import { imageUrl, linkUrl } from "./urls";

export function Buttons({ buttons, host }: { buttons: Button[]; host: Host }) {
  return (
    <div class="tw-buttons">
      {buttons.map(({ name, request }) =>
        request.type === "open_url" ? (
          <a class="tw-chip" href={linkUrl(request.payload.url)} target="_blank" rel="noopener noreferrer">
            <bdi>{name}</bdi>
            <Icon path="M8 16L17 7M9 7h8v8" class="tw-mirrored" />
          </a>
        ) : (
          <button
            type="button"
            class="tw-chip"
            disabled={!host.actions}
            onClick={() => host.actions?.send(request.payload.message ?? name)}
          >
            <bdi>{name}</bdi>
          </button>
        ),
      )}
    </div>
  );
}

export function Picture({ url, alt, host }: { url: string; alt: string; host: Host }) {
  const [broken, setBroken] = useState<string>();
  const src = imageUrl(url);
  if (!src || broken === src) return <p class="tw-picture tw-missing">{host.strings.imageFailed}</p>;
  return <img class="tw-picture" src={src} alt={alt} referrerpolicy="no-referrer" onError={() => setBroken(src)} />;
}

export function CardView({ card, host }: { card: Card; host: Host }) {
  return (
    <div class="tw-card">
      {card.imageUrl && <Picture url={card.imageUrl} alt="" host={host} />}
      <div class="tw-card-body">
        <p class="tw-title" dir="auto">
          {card.title}
        </p>
        {card.description && <Markdown text={card.description.text} />}
      </div>
      {card.buttons && <Buttons buttons={card.buttons} host={host} />}
    </div>
  );
}

export function Carousel({ cards, host }: { cards: Card[]; host: Host }) {
  const track = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState({ before: false, after: false });

  function measure() {
    if (!track.current) return;
    const { scrollLeft, scrollWidth, clientWidth } = track.current;
    const scrolled = Math.abs(scrollLeft);
    setMore({ before: scrolled > 4, after: scrolled + clientWidth < scrollWidth - 4 });
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (track.current) observer.observe(track.current);
    return () => observer.disconnect();
  }, [cards.length]);

  function step(by: number) {
    const row = track.current;
    if (!row) return;
    const direction = getComputedStyle(row).direction === "rtl" ? -1 : 1;
    const cardWidth = row.firstElementChild?.clientWidth ?? 0;
    row.scrollBy({ left: by * direction * cardWidth });
  }

  // The keyboard scrolls the track itself, so the arrows stay out of the tab order.
  return (
    <div class="tw-carousel">
      <div class="tw-track" ref={track} role="group" aria-label={host.strings.cards} tabindex={0} onScroll={measure}>
        {cards.map((card) => (
          <CardView card={card} host={host} />
        ))}
      </div>
      <button
        type="button"
        class="tw-step tw-before"
        tabindex={-1}
        hidden={!more.before}
        aria-label={host.strings.previous}
        onClick={() => step(-1)}
      >
        <Icon path="M14.5 6l-6 6 6 6" class="tw-mirrored" />
      </button>
      <button
        type="button"
        class="tw-step tw-after"
        tabindex={-1}
        hidden={!more.after}
        aria-label={host.strings.next}
        onClick={() => step(1)}
      >
        <Icon path="M9.5 6l6 6-6 6" class="tw-mirrored" />
      </button>
    </div>
  );
}
