-- The node holds the matching private key, and only in its memory.
ALTER TABLE nodes ADD COLUMN public_key BYTEA;

-- Tells a node of an erasure whose news it may have missed. Rows are deleted after some minutes.
CREATE TABLE erasure_notices (
    node      TEXT   NOT NULL,
    session   BIGINT NOT NULL,
    account   TEXT   NOT NULL,
    agent     TEXT   NOT NULL,
    erased_at BIGINT NOT NULL,
    sealed    BYTEA  NOT NULL, -- the session's last row, encrypted to the node's public key
    PRIMARY KEY (node, session)
);
CREATE INDEX erasure_notices_by_time ON erasure_notices (node, account, agent, erased_at);

-- Sessions that are gone, and whose events are being deleted in steps because the disk is full.
CREATE TABLE unfinished_erasures (
    session ROWKEY
);
