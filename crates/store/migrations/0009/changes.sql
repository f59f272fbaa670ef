-- An entry that a reader did not get, because another of their feeds had the same post. It arrives
-- at `position`, where that other subscription ended.
CREATE TABLE late_entries (
    reader_id BIGINT NOT NULL,
    feed_id BIGINT NOT NULL,
    entry_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (reader_id, feed_id, entry_id),
    FOREIGN KEY (reader_id, feed_id) REFERENCES subscriptions (reader_id, feed_id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX late_entries_in_order ON late_entries (reader_id, position);
