CREATE TABLE contacts (
    id         TEXT PRIMARY KEY,
    account    TEXT   NOT NULL,
    origin     TEXT,            -- the channel sender or the session it was made for
    sandbox    BIGINT NOT NULL, -- 1 for a throwaway contact
    tags       TEXT   NOT NULL, -- for filtering: each tag between two line feeds
    search     TEXT   NOT NULL, -- for filtering: name, company, email and phone in lower case
    data       TEXT   NOT NULL  -- the contact as JSON
);
CREATE UNIQUE INDEX contacts_by_origin ON contacts (account, origin);
CREATE INDEX contacts_by_account ON contacts (account, sandbox, id);

CREATE TABLE opportunities (
    id      TEXT PRIMARY KEY,
    contact TEXT   NOT NULL REFERENCES contacts ON DELETE CASCADE,
    ordinal BIGINT NOT NULL, -- 0 for a contact's first
    data    TEXT   NOT NULL  -- the opportunity as JSON
);
CREATE INDEX opportunities_by_contact ON opportunities (contact, ordinal);

-- Every change to an account's slots, meetings or rotations updates its row
-- here first, so such changes take turns.
CREATE TABLE calendars (
    account TEXT PRIMARY KEY,
    version BIGINT NOT NULL
);

-- The seller who was last chosen from a sector, or with '' from all sellers.
CREATE TABLE rotations (
    account TEXT NOT NULL,
    pool    TEXT NOT NULL,
    seller  TEXT NOT NULL,
    PRIMARY KEY (account, pool)
);

-- The seller to whom a conversation is locked.
CREATE TABLE assignments (
    account TEXT NOT NULL,
    holder  TEXT NOT NULL,
    seller  TEXT NOT NULL,
    PRIMARY KEY (account, holder)
);

-- A time that was offered. Until held_until it is offered to no other holder.
CREATE TABLE slots (
    id         TEXT PRIMARY KEY,
    account    TEXT   NOT NULL,
    agent      TEXT   NOT NULL,
    holder     TEXT   NOT NULL, -- a conversation, or a request that named none
    offer      TEXT   NOT NULL, -- the request's idempotency key
    seller     TEXT   NOT NULL,
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    held_until BIGINT NOT NULL
);
CREATE UNIQUE INDEX slots_by_holder ON slots (account, holder, seller, starts_at, ends_at);
CREATE INDEX slots_by_hold ON slots (account, seller, held_until);
CREATE INDEX slots_by_end ON slots (account, ends_at);

CREATE TABLE meetings (
    id        TEXT PRIMARY KEY,
    account   TEXT   NOT NULL,
    seller    TEXT   NOT NULL,
    contact   TEXT   NOT NULL REFERENCES contacts ON DELETE CASCADE,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    data      TEXT   NOT NULL -- the meeting as JSON
);
CREATE UNIQUE INDEX meetings_by_seller ON meetings (account, seller, ends_at);
CREATE INDEX meetings_by_contact ON meetings (contact, starts_at);
