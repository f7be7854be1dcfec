-- What each agent's models used. day counts UTC days since 1970.
CREATE TABLE token_usage (
    day     BIGINT NOT NULL,
    account TEXT   NOT NULL,
    agent   TEXT   NOT NULL,
    tokens  BIGINT NOT NULL,
    PRIMARY KEY (day, account, agent)
) CLUSTERED;
