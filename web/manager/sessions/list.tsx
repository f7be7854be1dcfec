import { CheckCheck, Inbox, Search, SearchX } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { channelName, count } from "../format";
import { navigate, paths, route } from "../route";
import { Empty, Failure, Loading } from "../ui/parts";
import { useWorkspace } from "../workspace";
import { Rows } from "./rows";
import { customerName, stateName, states, isWaiting, type Summary } from "./summary";

function matcher(query: URLSearchParams): (s: Summary) => boolean {
  const [agent, state, channel] = ["agent", "state", "channel"].map((name) => query.get(name));
  const text = query.get("q")?.trim().toLowerCase();
  const inState = (s: Summary) => {
    if (state === "waiting") return isWaiting(s);
    if (state === "human") return s.handledBy === "human";
    return s.state === state;
  };

  return (s) =>
    (!agent || s.agentRid === agent) &&
    (!state || inState(s)) &&
    (!channel || s.channel.toLowerCase() === channel) &&
    (!text || `${customerName(s)}\n${s.excerpt ?? ""}\n${s.sessionId}`.toLowerCase().includes(text));
}

function setFilter(name: string, value: string) {
  const address = new URL(location.href);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  navigate(address.href, { replace: true });
}

function Filter({ name, label, options }: { name: string; label: string; options: string[][] }) {
  const value = route.value.query.get(name) ?? "";
  const linked = value && !options.some(([option]) => option === value) ? [[value, value]] : [];
  return (
    <select
      class={value ? "set" : undefined}
      aria-label={label}
      value={value}
      onChange={(event) => setFilter(name, event.currentTarget.value)}
    >
      <option value="">{value ? `Any ${label.toLowerCase()}` : label}</option>
      {[...options, ...linked].map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

const stateOptions = [
  ["waiting", "Waiting for you"],
  ["human", "With a person"],
  ...states.map((state) => [state, stateName(state)]),
];

export function SessionList({ selected }: { selected: string | undefined }) {
  const { agents, inbox } = useWorkspace();
  const { query } = route.value;
  const search = query.toString();
  const all = inbox.sessions.value;
  const shown = useMemo(() => all.filter(matcher(query)), [all, search]);
  const channels = useMemo(
    () => [...new Set(["web-chat", "whatsapp", "sms", ...all.map((s) => s.channel.toLowerCase())])],
    [all],
  );
  const waiting = useMemo(() => shown.filter(isWaiting).length, [shown]);
  const { loading, error, truncated } = inbox.progress.value;

  function emptyState() {
    if (loading) return <Loading what="sessions" />;
    if (error) return null;
    if (search === "state=waiting") {
      return (
        <Empty icon={CheckCheck} title="Nobody is waiting">
          <p>Reviews and requests for a person appear here.</p>
        </Empty>
      );
    }
    if (search) {
      return (
        <Empty icon={SearchX} title="No session matches">
          <a class="btn" href={location.pathname}>
            Clear the filters
          </a>
        </Empty>
      );
    }

    return (
      <Empty icon={Inbox} title="No sessions yet">
        <p>They appear here as they begin.</p>
        <a class="btn" href={paths.agents}>
          Try an agent
        </a>
      </Empty>
    );
  }

  return (
    <section class="session-list" aria-label="Sessions">
      <header>
        <div class="list-title">
          <h1>Sessions</h1>
          <p class="hint">
            {count(shown.length, "session")}
            {waiting > 0 && ` · ${waiting.toLocaleString()} waiting`}
          </p>
        </div>
        <label class="search">
          <Search />
          <input
            type="search"
            aria-label="Search"
            placeholder="Name, last message or ID"
            value={query.get("q") ?? ""}
            onInput={(event) => setFilter("q", event.currentTarget.value)}
          />
        </label>
        <div class="filters">
          <Filter name="agent" label="Agent" options={agents.value.map(({ id, name }) => [id, name])} />
          <Filter name="state" label="State" options={stateOptions} />
          <Filter name="channel" label="Channel" options={channels.map((channel) => [channel, channelName(channel)])} />
        </div>
        <Failure error={error} retry={() => inbox.reload()} />
      </header>
      {shown.length > 0 ? (
        <Rows key={search} matching={shown} selected={selected} search={search && `?${search}`} />
      ) : (
        emptyState()
      )}
      {truncated && (
        <footer>
          <p class="hint">Older sessions are not loaded.</p>
          <button type="button" class="btn" disabled={loading} onClick={() => inbox.loadOlder()}>
            Load more
          </button>
        </footer>
      )}
    </section>
  );
}
