-- Times are microseconds since 1970, durations are microseconds, and flags are 0 or 1.

CREATE TABLE mannerly_migrations (
    version BIGINT PRIMARY KEY
);

-- The processes at work on this database. A claim on a feed or a crawl holds while its process
-- has a row here; ids are never used again.
CREATE TABLE processes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at BIGINT NOT NULL
);

-- The outbox.
CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    backfill BIGINT NOT NULL,
    subject BIGINT NOT NULL, -- the entry, feed or crawl
    data TEXT -- JSON; null when it is read from the subject's own row
);
