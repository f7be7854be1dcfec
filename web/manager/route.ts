/** The address bar, which holds everything that a link can share. */
import { signal } from "@preact/signals";
import { url } from "./api";

const base = "/manager";

export interface Route {
  /** The decoded segments below /manager. */
  segments: string[];
  query: URLSearchParams;
}

function current(): Route {
  const segments = location.pathname.slice(base.length).split("/").filter(Boolean);
  return { segments: segments.map(decode), query: new URLSearchParams(location.search) };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export const route = signal(current());

export function navigate(to: string, { replace = false } = {}): void {
  if (replace) history.replaceState(null, "", to);
  else history.pushState(null, "", to);
  route.value = current();
}

export const paths = {
  sessions: base,
  session: (agent: string, session: string) => base + url`/sessions/${agent}/${session}`,
  agents: `${base}/agents`,
  agent: (id: string, tab?: string) => base + url`/agents/${id}` + (tab ? `/${tab}` : ""),
  newAgent: (from?: string) => `${base}/new-agent` + (from ? url`?from=${from}` : ""),
};

/** Follows the history, and plain clicks on links within Agent Manager, without loading a page. */
export function startRouter(): void {
  addEventListener("popstate", () => (route.value = current()));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || modified || link.target) return;
    const isInternal = link.origin === location.origin && `${link.pathname}/`.startsWith(`${base}/`);
    if (!isInternal) return;

    event.preventDefault();
    navigate(link.href, { replace: link.href === location.href });
  });
}
