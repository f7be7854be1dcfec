-- Times are Unix milliseconds.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- One row for each session. All but its key is an index that the events rebuild.
CREATE TABLE sessions (
    id          ROWKEY,
    account     TEXT   NOT NULL,
    agent       TEXT   NOT NULL,
    name        TEXT   NOT NULL,
    owner       TEXT   NOT NULL,
    seq         BIGINT NOT NULL,
    stamp       BIGINT NOT NULL, -- random, new at each commit; a commit names the one it read
    status      TEXT   NOT NULL,
    checkpoint  TEXT   NOT NULL,
    lease_node  TEXT,            -- the node that runs the session's turn
    lease_token BIGINT NOT NULL,
    live        BIGINT NOT NULL, -- the token whose live frames may be shown, or 0
    wake_at     BIGINT,
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL
);
CREATE UNIQUE INDEX sessions_by_name ON sessions (account, agent, name);
CREATE INDEX sessions_by_activity ON sessions (account, agent, updated_at, id);
CREATE INDEX sessions_by_lease ON sessions (lease_node) WHERE lease_node IS NOT NULL;
CREATE INDEX sessions_by_wake ON sessions (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE events (
    session BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    ts      BIGINT NOT NULL,
    type    TEXT   NOT NULL,
    data    TEXT   NOT NULL,
    private BYTEA,               -- kept with the event and never delivered
    PRIMARY KEY (session, seq)
);

-- Finds the first event of a session that carries a tag, such as a message's mid.
CREATE TABLE event_tags (
    session BIGINT NOT NULL,
    tag     TEXT   NOT NULL,
    seq     BIGINT NOT NULL,
    PRIMARY KEY (session, tag)
) CLUSTERED;

-- A node's leases last as long as its heartbeat, by the database's clock.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
