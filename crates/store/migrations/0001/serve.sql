CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    kinds TEXT NOT NULL, -- JSON; empty for all
    secret BLOB NOT NULL,
    created_at BIGINT NOT NULL,
    disabled BIGINT NOT NULL DEFAULT 0,
    position BIGINT NOT NULL, -- each event up to here is done with, or is in deliveries
    error TEXT -- of the last try, if it failed
);

-- Events that are on their way to a receiver, or wait for another try.
CREATE TABLE deliveries (
    webhook BIGINT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    failures BIGINT NOT NULL DEFAULT 0,
    first_failure BIGINT,
    due_at BIGINT, -- null while it is on its way
    PRIMARY KEY (webhook, position)
) WITHOUT ROWID;
CREATE INDEX deliveries_due ON deliveries (webhook, due_at);
