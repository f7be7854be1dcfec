-- A sandbox chat. The row outlives the chat for a while, to say how it ended.
CREATE TABLE sandboxes (
    session    TEXT PRIMARY KEY,
    account    TEXT   NOT NULL,
    agent      TEXT   NOT NULL,
    owner      TEXT   NOT NULL,
    key_id     TEXT   NOT NULL,
    seat       BIGINT,          -- which of its key's few it takes; NULL once all of it is erased
    state      TEXT   NOT NULL, -- active, ended or expired
    reported   BIGINT NOT NULL, -- the seq up to which its events have been reported
    expires_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX sandboxes_by_seat ON sandboxes (key_id, seat);
CREATE INDEX sandboxes_by_expiry ON sandboxes (expires_at);
