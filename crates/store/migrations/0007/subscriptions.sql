ALTER TABLE subscriptions ADD COLUMN title TEXT;
ALTER TABLE subscriptions ADD COLUMN full_text BIGINT NOT NULL DEFAULT 0;

-- So that a feed's subscribers can be read a page at a time.
DROP INDEX subscriptions_by_feed;
CREATE INDEX subscriptions_by_feed ON subscriptions (feed_id, reader_id);

-- A merge takes these rows to its target, so a merged feed has none.
CREATE TABLE subscription_folders (
    reader_id BIGINT NOT NULL,
    folder TEXT NOT NULL, -- a path, such as Tech/Rust
    feed_id BIGINT NOT NULL,
    PRIMARY KEY (reader_id, folder, feed_id)
) WITHOUT ROWID;
CREATE INDEX subscription_folders_by_feed ON subscription_folders (feed_id, reader_id, folder);

ALTER TABLE feeds ADD COLUMN last_error TEXT; -- JSON
UPDATE feeds SET last_error = (
    SELECT CASE WHEN outcome IN ('failed', 'rate_limited', 'disallowed') THEN error END
    FROM checks WHERE feed_id = feeds.id AND outcome <> 'pushed'
    ORDER BY at DESC, checks.id DESC LIMIT 1)
WHERE merged_into IS NULL
    AND id IN (SELECT feed_id FROM checks WHERE error IS NOT NULL);
