-- What sets a private feed apart from others at its URL.
ALTER TABLE feeds ADD COLUMN headers TEXT; -- JSON
ALTER TABLE feeds ADD COLUMN owner_id BIGINT;

-- Since when a private feed has had no subscriber, and who was its last.
ALTER TABLE feeds ADD COLUMN abandoned_at BIGINT;
ALTER TABLE feeds ADD COLUMN abandoned_by BIGINT;
CREATE INDEX feeds_abandoned ON feeds (abandoned_at) WHERE abandoned_at IS NOT NULL;
CREATE INDEX feeds_abandoned_by ON feeds (abandoned_by) WHERE abandoned_by IS NOT NULL;
UPDATE feeds SET abandoned_at = (SELECT max(coalesce(checked_at, added_at)) FROM feeds)
WHERE subscribers = 0 AND url LIKE '%://%@%' AND url NOT LIKE '%://%/%@%';

-- Where the last document came from, if not from the feed's own URL; and the URL that it announced.
ALTER TABLE feeds ADD COLUMN source_url TEXT;
ALTER TABLE feeds ADD COLUMN new_url TEXT;
-- These are read in full once more: a 304 may have confirmed a move to what is no feed, and a
-- hub's topic may be the feed's own URL with a key in it.
UPDATE feeds SET etag = NULL, last_modified = NULL, body_hash = 0
WHERE fetched = 1 AND (offer IS NOT NULL OR id IN (SELECT feed_id FROM feed_aliases));

-- The first 404 or 410 since the last good check. From here on, gone is set only by a 410, or by
-- a 404 that has lasted.
ALTER TABLE feeds ADD COLUMN missing_since BIGINT;
UPDATE feeds SET missing_since = coalesce((
    SELECT min(at) FROM checks c
    WHERE c.feed_id = feeds.id AND http_status IN (404, 410) AND NOT EXISTS (
        SELECT 1 FROM checks later
        WHERE later.feed_id = feeds.id AND later.at > c.at AND later.error IS NULL)
    ), checked_at)
WHERE gone = 1;
UPDATE feeds SET gone = 0
WHERE gone = 1 AND checked_at - missing_since < 259200000000 AND NOT EXISTS (
    SELECT 1 FROM checks WHERE feed_id = feeds.id AND at >= missing_since AND http_status = 410);

-- A merged feed keeps its row, its entries and its subscriptions, and is not fetched any more.
ALTER TABLE feeds ADD COLUMN merged_into BIGINT;
ALTER TABLE feeds ADD COLUMN merged_at BIGINT; -- a position in the log of entries
ALTER TABLE feeds ADD COLUMN predecessors TEXT; -- JSON: feeds whose posts its readers may have had
CREATE INDEX feeds_merged ON feeds (merged_into) WHERE merged_into IS NOT NULL;
ALTER TABLE feed_aliases ADD COLUMN left_at BIGINT NOT NULL DEFAULT 1;
UPDATE feed_aliases SET left_at = 1 + coalesce((SELECT position FROM log_heads), 0);

-- The position at which the reader gets the feed's earlier entries; 0 if it had none.
ALTER TABLE subscriptions ADD COLUMN since BIGINT NOT NULL DEFAULT 0;
-- For a merged feed, the one that the reader now follows in its place.
ALTER TABLE subscriptions ADD COLUMN moved_to BIGINT;
CREATE INDEX subscriptions_by_start ON subscriptions (reader_id, since) WHERE since > 0;
CREATE INDEX subscriptions_moved ON subscriptions (moved_to, reader_id) WHERE moved_to IS NOT NULL;

-- Of the earlier merges, only the id and the mirror are known: all else went to the target.
INSERT INTO feeds (id, url, url_hash, site, mirror_secret, added_at, subscribers, active_readers,
    boosted, merged_into, merged_at)
SELECT m.id, 'about:blank', 0, site, m.mirror_secret, added_at, subscribers, 0, 0, feed_id, 0
FROM merged_feeds m JOIN feeds ON feeds.id = m.feed_id;
INSERT INTO subscriptions (reader_id, feed_id, boost, moved_to)
SELECT reader_id, m.id, 0, m.feed_id FROM merged_feeds m JOIN subscriptions s ON s.feed_id = m.feed_id;
DROP TABLE merged_feeds;

-- A move that dropped a login left it behind in an alias.
DELETE FROM feed_aliases
WHERE url LIKE '%://%@%' AND url NOT LIKE '%://%/%@%'
    AND feed_id IN (SELECT id FROM feeds WHERE url NOT LIKE '%@%');

-- The mirrors of erased feeds, by a hash of their secret.
CREATE TABLE erased_mirrors (
    feed_id BIGINT PRIMARY KEY,
    secret_mark BIGINT NOT NULL
);

-- The feed that a subscription has left, while it unsubscribes.
ALTER TABLE websub ADD COLUMN former_feed_id BIGINT;
CREATE INDEX websub_by_former_feed ON websub (former_feed_id) WHERE former_feed_id IS NOT NULL;
