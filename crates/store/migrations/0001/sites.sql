-- Counts the changes to sites and to opt-outs, so that a process sees others' changes in one read.
CREATE TABLE revisions (
    topic TEXT PRIMARY KEY,
    revision BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE sites (
    site TEXT PRIMARY KEY,
    -- Of the last change to the next three columns; null while there has been none.
    revision BIGINT,
    memory TEXT, -- JSON: the governor's pauses and pace
    set_connections BIGINT,
    set_max_rate DOUBLE PRECISION,
    -- How the site stood when it was last asked.
    asked_at BIGINT,
    connections BIGINT,
    max_connections BIGINT
) WITHOUT ROWID;

CREATE INDEX sites_by_revision ON sites (revision) WHERE revision IS NOT NULL;

-- Keyed by time first, so that adding and pruning touch few pages however many sites are busy.
CREATE TABLE site_activity (
    span BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    site TEXT NOT NULL,
    requests BIGINT NOT NULL,
    refusals BIGINT NOT NULL,
    pauses BIGINT NOT NULL,
    pace DOUBLE PRECISION,
    PRIMARY KEY (span, starts_at, site)
) WITHOUT ROWID;

CREATE TABLE optouts (
    domain TEXT PRIMARY KEY,
    since BIGINT NOT NULL
) WITHOUT ROWID;
