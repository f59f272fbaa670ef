-- When the feed's last check out of turn started.
ALTER TABLE feeds ADD COLUMN extra_check_at BIGINT;

-- What the other node wants to know about the URL.
ALTER TABLE errands ADD COLUMN question TEXT NOT NULL DEFAULT 'validate';
