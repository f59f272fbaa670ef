-- A step in Rust follows: it hashes the token in `secrets` into `tokens`, and drops `secrets`.

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    hash BLOB NOT NULL UNIQUE,
    read_only BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

-- Sign-in links and browser sessions.
CREATE TABLE passes (
    hash BLOB PRIMARY KEY,
    token BIGINT REFERENCES tokens (id) ON DELETE CASCADE, -- null unless a stored token bought it
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX passes_expiry ON passes (expires_at);
