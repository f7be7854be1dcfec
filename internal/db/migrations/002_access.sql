-- Revoking a key deletes its row.
CREATE TABLE api_keys (
    id         TEXT PRIMARY KEY,
    hash       TEXT   NOT NULL, -- SHA-256 of the secret, in hex
    account    TEXT   NOT NULL,
    grants     TEXT   NOT NULL, -- JSON: the user, scopes, markings and label
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX api_keys_by_hash ON api_keys (hash);
CREATE INDEX api_keys_by_account ON api_keys (account);

-- Agents made through the API. An id is unique across accounts, as a visitor
-- names an agent by its id alone.
CREATE TABLE agents (
    id         TEXT PRIMARY KEY,
    account    TEXT   NOT NULL,
    revision   BIGINT NOT NULL, -- random, new at each change
    definition BYTEA  NOT NULL  -- JSON, sealed whole: even a URL can be a secret
);
CREATE INDEX agents_by_account ON agents (account, id);
