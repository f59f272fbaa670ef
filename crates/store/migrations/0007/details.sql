-- Apart from `feeds`, so that a check which finds nothing new neither reads nor writes them.
CREATE TABLE feed_details (
    feed_id BIGINT PRIMARY KEY,
    details TEXT NOT NULL -- JSON
);

ALTER TABLE entries ADD COLUMN comments_url TEXT;
ALTER TABLE entries ADD COLUMN original_url TEXT;
ALTER TABLE entries ADD COLUMN podcast TEXT; -- JSON
ALTER TABLE entries ADD COLUMN extensions TEXT NOT NULL DEFAULT '[]'; -- JSON

-- A feed whose body is the same as before is parsed once more, for the new fields.
UPDATE feeds SET body_hash = 0 WHERE body_hash IS NOT NULL;
