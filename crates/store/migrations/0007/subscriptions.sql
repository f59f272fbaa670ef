ALTER TABLE subscriptions ADD COLUMN title TEXT;
ALTER TABLE subscriptions ADD COLUMN full_text BIGINT NOT NULL DEFAULT 0;

CREATE TABLE subscription_folders (
    reader_id BIGINT NOT NULL,
    folder TEXT NOT NULL, -- a path, such as Tech/Rust
    feed_id BIGINT NOT NULL,
    PRIMARY KEY (reader_id, folder, feed_id)
) WITHOUT ROWID;
