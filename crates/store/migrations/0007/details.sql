-- A feed whose body is the same as before is parsed once more, for the new fields.
UPDATE feeds SET body_hash = 0 WHERE body_hash IS NOT NULL;
