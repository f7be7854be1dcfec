-- What the heaviest addresses and visitors used in a UTC day. A digest stands for one of
-- them and for what is counted. Rows are deleted when their day ends.
CREATE TABLE sender_usage (
    day    BIGINT NOT NULL,
    digest TEXT   NOT NULL,
    used   BIGINT NOT NULL,
    PRIMARY KEY (day, digest)
) CLUSTERED;

-- The tokens that each node has set aside for running turns. A row names either an agent,
-- or a digest of sender_usage, and leaves the other empty.
CREATE TABLE token_claims (
    account    TEXT   NOT NULL,
    agent      TEXT   NOT NULL,
    digest     TEXT   NOT NULL,
    node       TEXT   NOT NULL,
    tokens     BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (account, agent, digest, node)
) CLUSTERED;

-- Whose quota each upload counts against. It is apart from uploads, so that adding it
-- rewrites no file. size is at least 32 KiB, which also bounds the number of files.
CREATE TABLE upload_charges (
    upload  TEXT   PRIMARY KEY REFERENCES uploads (id) ON DELETE CASCADE,
    account TEXT   NOT NULL,
    agent   TEXT   NOT NULL,
    size    BIGINT NOT NULL
);
CREATE INDEX upload_charges_by_agent ON upload_charges (account, agent, size);

INSERT INTO upload_charges (upload, account, agent, size)
SELECT u.id, s.account, s.agent, CASE WHEN u.size < 32768 THEN 32768 ELSE u.size END
FROM uploads u JOIN sessions s ON s.id = u.session;
