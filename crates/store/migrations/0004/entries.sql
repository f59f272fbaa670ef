-- The log of entries. A position in it is taken by a new entry, whose id it is, or by a
-- subscription, a move or a merge.

CREATE TABLE log_heads (
    log TEXT PRIMARY KEY,
    position BIGINT NOT NULL
);

-- No cursor that lies strictly between the two positions can be resumed.
CREATE TABLE log_gaps (
    log TEXT NOT NULL,
    cause TEXT NOT NULL,
    kind TEXT NOT NULL, -- of the events that are missing; empty for all
    after_position BIGINT NOT NULL,
    before_position BIGINT NOT NULL,
    PRIMARY KEY (log, cause, kind, after_position)
);

-- An entry that the feed's new URL had not listed since a move. Those who subscribed between the
-- two positions get it at the second, or never.
CREATE TABLE withheld_entries (
    entry_id BIGINT NOT NULL,
    feed_id BIGINT NOT NULL,
    moved_at BIGINT NOT NULL,
    listed_at BIGINT,
    PRIMARY KEY (entry_id, moved_at)
) WITHOUT ROWID;
CREATE INDEX withheld_entries_by_feed ON withheld_entries (feed_id, listed_at);

-- An entry that is the same post as one of an earlier feed. From paired_at on it does not reach
-- those who have followed that feed since before held_before.
CREATE TABLE entry_twins (
    entry_id BIGINT NOT NULL,
    earlier_id BIGINT NOT NULL,
    feed_id BIGINT NOT NULL,
    earlier_feed_id BIGINT NOT NULL,
    held_before BIGINT NOT NULL,
    paired_at BIGINT NOT NULL,
    PRIMARY KEY (entry_id, earlier_id, held_before)
) WITHOUT ROWID;
CREATE INDEX entry_twins_by_feed ON entry_twins (feed_id);
CREATE INDEX entry_twins_by_earlier_feed ON entry_twins (earlier_feed_id, earlier_id);

DROP INDEX entry_marks_by_content;
DROP INDEX entry_marks_by_date;
ALTER TABLE entry_marks RENAME COLUMN same_content TO wording_mark;
ALTER TABLE entry_marks ADD COLUMN text_mark BIGINT;
ALTER TABLE entry_marks ADD COLUMN file_mark BIGINT;
ALTER TABLE entry_marks ADD COLUMN dated_at BIGINT;
ALTER TABLE entry_marks ADD COLUMN dated_at_fetch BIGINT NOT NULL DEFAULT 0;
UPDATE entry_marks SET
    dated_at = coalesce(
        (SELECT published FROM entries WHERE entries.id = entry_marks.id),
        CASE WHEN same_date IS NOT NULL THEN posted_at END),
    dated_at_fetch = (SELECT count(*) FROM entries
        WHERE entries.id = entry_marks.id AND abs(published - first_seen) <= 60000000);
ALTER TABLE entry_marks DROP COLUMN same_date;
CREATE INDEX entry_marks_by_wording ON entry_marks (feed_id, wording_mark, id);
CREATE INDEX entry_marks_by_title ON entry_marks (feed_id, title_mark, dated_at);

-- The last of the feed's entries that retention has removed.
ALTER TABLE feeds ADD COLUMN expired_through BIGINT NOT NULL DEFAULT 0;
UPDATE feeds SET expired_through = coalesce((
    SELECT max(id) FROM entry_marks m
    WHERE m.feed_id = feeds.id AND NOT EXISTS (SELECT 1 FROM entries WHERE entries.id = m.id)), 0);
INSERT INTO log_gaps
SELECT 'entries', 'expired', '', 0, max(expired_through) FROM feeds HAVING max(expired_through) > 0;

-- A row that is added and removed again shows how far a table's ids have come.
INSERT INTO entry_marks (feed_id, key_mark, link_mark, title_mark, content_mark, revision, digest)
SELECT 0, 0, 0, 0, 0, 0, 0 WHERE EXISTS (SELECT 1 FROM entry_marks);
INSERT INTO log_heads SELECT 'entries', id - 1 FROM entry_marks WHERE feed_id = 0;
DELETE FROM entry_marks WHERE feed_id = 0;

INSERT INTO events (at, kind, backfill, subject)
SELECT 0, '', 0, 0 WHERE NOT EXISTS (SELECT 1 FROM events)
    AND (EXISTS (SELECT 1 FROM feeds) OR EXISTS (SELECT 1 FROM crawls));
INSERT INTO log_gaps
SELECT 'events', 'expired', '', 0, min(position) - 1 FROM events HAVING min(position) > 1;
DELETE FROM events WHERE kind = '';
CREATE INDEX events_with_data ON events (subject) WHERE data IS NOT NULL;
