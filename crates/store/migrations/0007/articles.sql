ALTER TABLE entries ADD COLUMN full_text_html TEXT;
ALTER TABLE entries ADD COLUMN full_text_error TEXT; -- JSON

CREATE INDEX subscriptions_with_full_text ON subscriptions (feed_id) WHERE full_text = 1;

-- The entries whose page is still to be fetched.
CREATE TABLE article_queue (
    entry_id BIGINT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE,
    feed_id BIGINT NOT NULL,
    site TEXT, -- that of the entry's link; null until it is assigned
    due_at BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX article_queue_by_site ON article_queue (site, due_at, entry_id DESC);
CREATE INDEX article_queue_unassigned ON article_queue (entry_id) WHERE site IS NULL;

-- The sites that have pages in the queue, or are resting from them.
CREATE TABLE article_sites (
    site TEXT PRIMARY KEY,
    partition BIGINT NOT NULL,
    ready_at BIGINT NOT NULL, -- its first page is due, and its rest is over
    rests_until BIGINT NOT NULL DEFAULT 0,
    setbacks BIGINT NOT NULL DEFAULT 0, -- since it last answered
    claimed_by BIGINT REFERENCES processes (id) ON DELETE SET NULL
) WITHOUT ROWID;
CREATE INDEX article_sites_ready ON article_sites (ready_at) WHERE claimed_by IS NULL;
CREATE INDEX article_sites_claimed ON article_sites (claimed_by) WHERE claimed_by IS NOT NULL;
