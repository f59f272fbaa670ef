-- Set while a check is put off because our own network is down: since when it is down, and when
-- the check was last put off.
ALTER TABLE feeds ADD COLUMN outage_since BIGINT;
ALTER TABLE feeds ADD COLUMN put_off_at BIGINT;
CREATE INDEX feeds_put_off ON feeds (put_off_at) WHERE put_off_at IS NOT NULL;

ALTER TABLE feeds ADD COLUMN known_causes TEXT; -- JSON: of the failures in a row
