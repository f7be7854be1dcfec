/** The rows of the session list. Only those in sight are in the page. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { age, channelName, dateAndTime, words } from "../format";
import { paths } from "../route";
import { now } from "../ui/hooks";
import { Avatar, Badge } from "../ui/parts";
import { useWorkspace } from "../workspace";
import { useHeldOrder } from "./held-order";
import { customerName, keyOf, status, isWaiting, type Summary } from "./summary";

const rowRem = 5.5;
/** Rows kept beyond each edge, for fast scrolling and for the keyboard's next step. */
const overscan = 8;

interface Props {
  matching: Summary[];
  selected: string | undefined;
  search: string;
}

export function Rows({ matching, selected, search }: Props) {
  const workspace = useWorkspace();
  const { sessions, pointerHandlers } = useHeldOrder(matching, workspace.inbox.sessions.value);
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [visibleRows, setVisibleRows] = useState(12);
  const rowPixels = () => rowRem * parseFloat(getComputedStyle(document.documentElement).fontSize);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      setVisibleRows(Math.ceil((entry?.contentRect.height ?? 0) / rowPixels())),
    );
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  const first = Math.max(0, Math.min(top, sessions.length - visibleRows) - overscan);

  function moveFocus(event: KeyboardEvent) {
    const row = (event.target as Element).closest("li");
    let next: Element | null | undefined;
    if (event.key === "ArrowDown") next = row?.nextElementSibling;
    if (event.key === "ArrowUp") next = row?.previousElementSibling;
    if (!next) return;
    event.preventDefault();
    next.querySelector("a")?.focus();
  }

  return (
    <div
      class="scroll rows"
      ref={scroller}
      {...pointerHandlers}
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowPixels()))}
    >
      <ul style={{ "--row": `${rowRem}rem`, "--rows": sessions.length, "--first": first }} onKeyDown={moveFocus}>
        {sessions.slice(first, first + visibleRows + 2 * overscan).map((s, i) => {
          const key = keyOf(s.agentRid, s.sessionId);
          const { label, tone } = status(s);
          const name = customerName(s);
          return (
            <li key={key} aria-posinset={first + i + 1} aria-setsize={sessions.length}>
              <a
                class={isWaiting(s) ? `row waits tone-${tone}` : "row"}
                href={paths.session(s.agentRid, s.sessionId) + search}
                aria-current={key === selected ? "page" : undefined}
              >
                <Avatar name={name} seed={key} />
                <strong class="clip">
                  <bdi>{name}</bdi>
                </strong>
                <time dateTime={s.updatedAt} title={dateAndTime(s.updatedAt)}>
                  {age(s.updatedAt, now.value)}
                </time>
                <span class="row-excerpt clip">
                  <bdi>{s.excerpt || "No message yet"}</bdi>
                </span>
                <span class="row-facts">
                  {(s.state !== "awaiting_input" || tone !== "neutral") && <Badge tone={tone}>{label}</Badge>}
                  {s.kind !== "live" && <Badge>{words(s.kind)}</Badge>}
                  <span class="clip">
                    {channelName(s.channel)} · {workspace.agent(s.agentRid)?.name ?? s.agentRid}
                  </span>
                </span>
              </a>
            </li>
          );
        })}
      </ul>
    </div>
  );
}
