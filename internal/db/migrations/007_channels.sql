-- Events that a channel has yet to send. A row is made in its event's commit.
CREATE TABLE outbox (
    session  BIGINT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq      BIGINT NOT NULL,
    part     BIGINT NOT NULL DEFAULT 1, -- which of the event's messages is next
    parts    BIGINT NOT NULL DEFAULT 1,
    attempts BIGINT NOT NULL DEFAULT 0, -- refusals of that message so far
    sending  BIGINT NOT NULL DEFAULT 0, -- 1 from before a request until its outcome is stored
    due_at   BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (session, seq)
) CLUSTERED;

-- The services' ids of sent messages, which statuses and quotes refer to.
CREATE TABLE channel_messages (
    channel TEXT   NOT NULL,
    id      TEXT   NOT NULL,
    session BIGINT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq     BIGINT NOT NULL,
    part    BIGINT NOT NULL,
    parts   BIGINT NOT NULL,
    PRIMARY KEY (channel, id)
) CLUSTERED;
CREATE INDEX channel_messages_by_session ON channel_messages (session);

-- These two outlive sessions, as an opt-out must, and so hold only hashes.
CREATE TABLE channel_senders (
    id         TEXT PRIMARY KEY,
    heard_at   BIGINT NOT NULL,
    opted_out  BIGINT NOT NULL DEFAULT 0,
    consent_at BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE channel_addresses (
    address TEXT PRIMARY KEY, -- a phone number or a WhatsApp user id
    sender  TEXT NOT NULL,
    user_id TEXT NOT NULL     -- the user id that it last came with, or ''
);
