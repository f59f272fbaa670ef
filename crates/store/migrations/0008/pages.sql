-- A feed that the address guard blocks counts no failures, and is failing all the same.
DROP INDEX feeds_failing;
CREATE INDEX feeds_failing ON feeds (id)
    WHERE (failures > 0 OR (last_error IS NOT NULL AND due_at IS NOT NULL)) AND subscribers > 0;

-- What the session's next page says of the form that was sent last.
ALTER TABLE passes ADD COLUMN flash TEXT; -- JSON
