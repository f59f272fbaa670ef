CREATE TABLE crawls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL, -- without credentials
    home TEXT NOT NULL, -- where the start URL's own redirects led
    settings TEXT NOT NULL, -- JSON; may hold credentials
    partition BIGINT NOT NULL,
    state TEXT NOT NULL,
    -- A crawl that is 'running' with no process was killed.
    process BIGINT REFERENCES processes (id) ON DELETE SET NULL,
    -- Started or resumed by a command, and so not for the service to take up.
    by_command BIGINT NOT NULL,
    cancel_requested BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    finished_at BIGINT,
    progress TEXT NOT NULL, -- JSON
    live TEXT, -- JSON
    advice TEXT NOT NULL DEFAULT '[]',
    error TEXT
);
CREATE INDEX crawls_by_process ON crawls (process) WHERE process IS NOT NULL;
CREATE INDEX crawls_by_state ON crawls (state);

-- The inventory, whose pending rows are the frontier. The tables below have no foreign key, which
-- would cost a look-up for each row.
CREATE TABLE crawl_pages (
    crawl BIGINT NOT NULL,
    turn BIGINT NOT NULL, -- its place in the queue; a page that is to be tried again gets a new one
    url_key BIGINT NOT NULL,
    status TEXT NOT NULL,
    site TEXT NOT NULL,
    depth BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    http_status BIGINT,
    url TEXT NOT NULL,
    linked_from TEXT,
    redirects_to TEXT,
    content_type TEXT,
    bytes BIGINT,
    title TEXT,
    error TEXT,
    chain TEXT, -- JSON: the redirects that led here, for as long as the page is pending
    PRIMARY KEY (crawl, turn)
) WITHOUT ROWID;
CREATE UNIQUE INDEX crawl_pages_by_key ON crawl_pages (crawl, url_key);
CREATE INDEX crawl_pages_by_status ON crawl_pages (crawl, status, turn);

-- The link graph.
CREATE TABLE crawl_links (
    crawl BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    targets BLOB NOT NULL, -- keys of eight bytes, little-endian
    PRIMARY KEY (crawl, turn)
);

-- How many URLs differ only in their parameters.
CREATE TABLE crawl_variants (
    crawl BIGINT NOT NULL,
    path_key BIGINT NOT NULL,
    variants BIGINT NOT NULL,
    PRIMARY KEY (crawl, path_key)
) WITHOUT ROWID;

CREATE TABLE crawl_sitemaps (
    crawl BIGINT NOT NULL,
    url_key BIGINT NOT NULL,
    state TEXT NOT NULL,
    source TEXT NOT NULL, -- JSON
    url TEXT NOT NULL,
    error TEXT,
    PRIMARY KEY (crawl, url_key)
) WITHOUT ROWID;
CREATE INDEX crawl_sitemaps_by_state ON crawl_sitemaps (crawl, state, url_key);
