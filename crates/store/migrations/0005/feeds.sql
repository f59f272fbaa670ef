CREATE INDEX readers_unsettled ON readers (id) WHERE unsettled = 1;

-- One of its feeds was answered promptly, the last time that any was checked.
ALTER TABLE feed_sites ADD COLUMN was_prompt BIGINT NOT NULL DEFAULT 0;
CREATE INDEX feed_sites_prompt ON feed_sites (was_prompt, ready_at)
    WHERE claimed_by IS NULL AND was_prompt = 1;
