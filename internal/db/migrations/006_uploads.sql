-- Files that users gave to forms. Erasing a session erases them in the same commit.
CREATE TABLE uploads (
    id           TEXT   PRIMARY KEY,
    session      BIGINT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    size         BIGINT NOT NULL,
    expires_at   BIGINT,          -- NULL once a message is known to hold the upload's URL
    name         TEXT   NOT NULL,
    content_type TEXT   NOT NULL,
    content      BYTEA  NOT NULL
);
CREATE INDEX uploads_by_session ON uploads (session, size);
CREATE INDEX uploads_by_expiry ON uploads (expires_at) WHERE expires_at IS NOT NULL;
