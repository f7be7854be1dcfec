-- A user's own token for one connector of one agent.
CREATE TABLE connector_credentials (
    account   TEXT  NOT NULL,
    agent     TEXT  NOT NULL,
    owner     TEXT  NOT NULL,
    connector TEXT  NOT NULL,
    origin    TEXT  NOT NULL, -- the only place the token is sent
    token     BYTEA NOT NULL, -- sealed, bound to all the columns above
    PRIMARY KEY (account, agent, owner, connector)
);
