-- What became of entries after they were stored. Each row takes a position in the log of entries.
CREATE TABLE entry_changes (
    position INTEGER PRIMARY KEY,
    entry_id BIGINT NOT NULL,
    feed_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    fields TEXT NOT NULL, -- JSON
    at BIGINT NOT NULL
);
CREATE INDEX entry_changes_by_feed ON entry_changes (feed_id, position);
CREATE INDEX entry_changes_by_entry ON entry_changes (entry_id, position);
CREATE INDEX entry_withdrawals ON entry_changes (entry_id, position)
    WHERE kind IN ('withdrawn', 'restored');

ALTER TABLE entries ADD COLUMN withdrawn_at BIGINT;
ALTER TABLE events ADD COLUMN fields TEXT; -- JSON: those that an edit has changed

-- Null until the entry is stored with the fields that this migration adds.
ALTER TABLE entry_marks ADD COLUMN details_mark BIGINT;

CREATE INDEX withheld_entries_by_release ON withheld_entries (listed_at) WHERE listed_at IS NOT NULL;

-- By a post's time, for timelines.
CREATE INDEX entries_by_time ON entries
    ((CASE WHEN published < first_seen THEN published ELSE first_seen END), id, feed_id);
CREATE INDEX entries_by_feed_and_time ON entries
    (feed_id, (CASE WHEN published < first_seen THEN published ELSE first_seen END), id);
