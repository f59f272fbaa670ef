-- Subscriptions to WebSub hubs: one for each feed that names a hub, whether it is used or not.
CREATE TABLE websub (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id BIGINT UNIQUE REFERENCES feeds (id) ON DELETE CASCADE, -- null while unsubscribing
    hub_key BIGINT NOT NULL, -- a hash of the hub's host and port
    token TEXT UNIQUE, -- the end of the callback
    offer TEXT NOT NULL, -- JSON: the hub in use, its spares and the topic
    callback TEXT,
    secret TEXT,
    exposed BIGINT,
    mode TEXT NOT NULL,
    lease_end BIGINT,
    denied BIGINT NOT NULL,
    unreliable BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT, -- the next request to the hub; null if none is wanted
    error TEXT,
    notified BIGINT
);
CREATE INDEX websub_due ON websub (due_at, hub_key);
CREATE INDEX websub_due_by_hub ON websub (hub_key, due_at);

-- The public URL that callbacks are made from. One row, or none if the service has no such URL.
CREATE TABLE websub_base (
    url TEXT NOT NULL
);
