-- The large documents that are being parsed, and those whose process ended meanwhile.
CREATE TABLE parse_markers (
    url_hash BIGINT PRIMARY KEY,
    -- It outlasts its process, so that a node which only lost its lease can take its markers back.
    process BIGINT,
    crashes BIGINT NOT NULL, -- in a row
    held_since BIGINT, -- when the last crash was noticed; null once parsing has begun again
    updated_at BIGINT NOT NULL
);
