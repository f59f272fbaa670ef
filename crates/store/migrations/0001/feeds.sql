-- Feeds, their readers, entries and checks.

CREATE TABLE readers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    plan TEXT NOT NULL,
    last_seen BIGINT,
    unsettled BIGINT NOT NULL -- the last change has not reached all of the reader's feeds
);

CREATE TABLE feeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    url_hash BIGINT NOT NULL,
    site TEXT NOT NULL,
    mirror_secret TEXT NOT NULL,
    added_at BIGINT NOT NULL,

    -- What the last good check saw.
    title TEXT,
    site_url TEXT,
    offer TEXT, -- JSON: its WebSub hubs and topic
    etag BLOB,
    last_modified BLOB,
    body_hash BIGINT,
    body_bytes BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0, -- grows with each change to the title or the entries
    gone BIGINT NOT NULL DEFAULT 0, -- it answered 404 or 410, and no check was good since
    preferred_route TEXT, -- JSON; null while the direct route serves

    -- What the schedule depends on. A count holds until its stale_at.
    subscribers BIGINT NOT NULL,
    active_readers BIGINT NOT NULL,
    plan_interval BIGINT,
    boosted BIGINT NOT NULL,
    readers_stale_at BIGINT,
    recent_posts BIGINT NOT NULL DEFAULT 0,
    last_post_at BIGINT,
    posts_stale_at BIGINT,
    fetched BIGINT NOT NULL DEFAULT 0,
    checked_at BIGINT,
    failures BIGINT NOT NULL DEFAULT 0,
    pushed_until BIGINT,
    opted_out BIGINT NOT NULL DEFAULT 0,

    -- What follows from it.
    asked_at BIGINT, -- when a check out of turn was asked for
    check_interval BIGINT, -- null for a check that goes first
    due_at BIGINT
);
CREATE INDEX feeds_by_url ON feeds (url_hash);
CREATE INDEX feeds_due ON feeds (site, due_at, check_interval) WHERE due_at IS NOT NULL;
CREATE INDEX feeds_opted_out ON feeds (id) WHERE opted_out = 1;

-- The URLs that feeds moved away from.
CREATE TABLE feed_aliases (
    url_hash BIGINT NOT NULL,
    url TEXT NOT NULL,
    feed_id BIGINT NOT NULL REFERENCES feeds (id)
);
CREATE INDEX feed_aliases_by_url ON feed_aliases (url_hash);
CREATE INDEX feed_aliases_by_feed ON feed_aliases (feed_id);

-- The feeds that became part of another.
CREATE TABLE merged_feeds (
    id BIGINT PRIMARY KEY,
    mirror_secret TEXT NOT NULL,
    feed_id BIGINT NOT NULL REFERENCES feeds (id)
);
CREATE INDEX merged_feeds_by_feed ON merged_feeds (feed_id);

-- The scheduler picks from these. Both times may be too early, and never too late.
CREATE TABLE feed_sites (
    site TEXT PRIMARY KEY,
    partition BIGINT NOT NULL,
    due_at BIGINT, -- its first feed
    ready_at BIGINT, -- the same, or the end of a pause
    claimed_by BIGINT REFERENCES processes (id) ON DELETE SET NULL,
    news BIGINT NOT NULL -- a feed was brought forward since its claimant last looked
) WITHOUT ROWID;
CREATE INDEX feed_sites_ready ON feed_sites (ready_at) WHERE claimed_by IS NULL;
CREATE INDEX feed_sites_claimed ON feed_sites (claimed_by, news) WHERE claimed_by IS NOT NULL;

CREATE TABLE feed_settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE subscriptions (
    reader_id BIGINT NOT NULL REFERENCES readers (id),
    feed_id BIGINT NOT NULL REFERENCES feeds (id),
    boost BIGINT NOT NULL,
    PRIMARY KEY (reader_id, feed_id)
) WITHOUT ROWID;
CREATE INDEX subscriptions_by_feed ON subscriptions (feed_id);

-- Who each entry is, as hashes. These rows outlast any retention.
CREATE TABLE entry_marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id BIGINT NOT NULL,
    posted_at BIGINT,
    key_mark BIGINT NOT NULL,
    link_mark BIGINT NOT NULL,
    title_mark BIGINT NOT NULL,
    content_mark BIGINT NOT NULL,
    same_content BIGINT,
    same_date BIGINT,
    revision BIGINT NOT NULL, -- changes with an edit
    digest BIGINT NOT NULL -- changes with anything
);
CREATE INDEX entry_marks_by_key
    ON entry_marks (feed_id, key_mark, link_mark, title_mark, content_mark);
CREATE INDEX entry_marks_by_content ON entry_marks (feed_id, same_content, same_date);
CREATE INDEX entry_marks_by_date ON entry_marks (feed_id, same_date);
CREATE INDEX entry_marks_by_time ON entry_marks (feed_id, posted_at);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY, -- that of its marks
    feed_id BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    guid TEXT,
    url TEXT,
    title TEXT,
    author TEXT,
    published BIGINT,
    updated BIGINT,
    image TEXT,
    categories TEXT NOT NULL, -- JSON
    enclosures TEXT NOT NULL, -- JSON
    summary TEXT,
    content_html TEXT
);
CREATE INDEX entries_by_feed ON entries (feed_id, id);

-- The entries of each feed's last document: pairs of digest and id, 8 bytes each, little-endian.
CREATE TABLE feed_listings (
    feed_id BIGINT PRIMARY KEY,
    entries BLOB NOT NULL
);

CREATE TABLE checks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    feed_id BIGINT NOT NULL,
    at BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    http_status BIGINT,
    route TEXT,
    new_entries BIGINT NOT NULL,
    possible_gap BIGINT NOT NULL,
    error TEXT,
    bytes BIGINT NOT NULL,
    saved_bytes BIGINT NOT NULL
);
CREATE INDEX checks_by_feed ON checks (feed_id, at);
