-- Set while a feed's older pages are to be read again.
ALTER TABLE feeds ADD COLUMN open_gap TEXT; -- JSON

-- One row: which file or PostgreSQL table this is. A restored copy finds another's name here.
CREATE TABLE instance (name TEXT NOT NULL);
