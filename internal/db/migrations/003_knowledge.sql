-- Uploaded files, as they came. Each node indexes them in its own memory.
CREATE TABLE knowledge_documents (
    agent      TEXT   NOT NULL,
    id         TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    library    TEXT   NOT NULL,
    tick       BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    content    BYTEA  NOT NULL,
    PRIMARY KEY (agent, id)
);

-- One row, advanced by every change. Its lock makes ticks commit in order, so a
-- node that asks for the changes after a tick misses none.
CREATE TABLE knowledge_clock (
    id   ROWKEY,
    tick BIGINT NOT NULL
);
INSERT INTO knowledge_clock (id, tick) VALUES (1, 0);

CREATE TABLE knowledge_changes (
    agent TEXT PRIMARY KEY,
    tick  BIGINT NOT NULL
);
CREATE INDEX knowledge_changes_by_tick ON knowledge_changes (tick);

-- A cache, for uploads and the config's files alike.
CREATE TABLE knowledge_embeddings (
    agent    TEXT  NOT NULL,
    document TEXT  NOT NULL,
    hash     TEXT  NOT NULL, -- of the model's name and the passage
    vector   BYTEA NOT NULL, -- little-endian float32s
    PRIMARY KEY (agent, document, hash)
);
