-- The processes that run `serve`. A node's process id is its fencing token: it takes a new one
-- whenever it has been out of touch, and a write under an id that has no row here is refused.
CREATE TABLE nodes (
    process BIGINT PRIMARY KEY REFERENCES processes (id) ON DELETE CASCADE,
    url TEXT NOT NULL,
    version TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    leaving BIGINT NOT NULL,
    expires_at BIGINT -- by the database's clock; null where one node is all there can be
);

-- Which node each partition of the sites belongs to. A free one has no row.
CREATE TABLE leases (
    partition BIGINT PRIMARY KEY,
    node BIGINT NOT NULL REFERENCES nodes (process) ON DELETE CASCADE
);

-- URLs that one node has asked their site's own node to validate.
CREATE TABLE errands (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    partition BIGINT NOT NULL,
    url TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    taken_by BIGINT REFERENCES processes (id) ON DELETE SET NULL,
    answer TEXT -- JSON
);
