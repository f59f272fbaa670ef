-- The feeds whose entries and checks are being removed, step by step.
CREATE TABLE erasures (
    feed_id BIGINT PRIMARY KEY,
    -- Null if the feed is gone. Else only the entries of the URLs that it had left by then go.
    left_by BIGINT
);
