-- What the findings add up to, as JSON. NULL until the crawl has ended and been reviewed.
ALTER TABLE crawls ADD COLUMN audit TEXT;

-- Facts, anchors and documents are packed by postcard.
ALTER TABLE crawl_pages ADD COLUMN facts BLOB;

-- The entries of a sitemap that are no URLs.
ALTER TABLE crawl_listings ADD COLUMN flaws BLOB;

-- With a rowid, since SQLite is slow with rows of a kilobyte and more in a table without.
CREATE TABLE crawl_documents (
    crawl BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    anchors BLOB,
    document BLOB,
    PRIMARY KEY (crawl, turn)
);

-- The URLs that are checked, and are no pages: assets, outside links, canonical URLs.
CREATE TABLE crawl_targets (
    crawl BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    url_key BIGINT NOT NULL,
    status TEXT NOT NULL,
    is_outside BIGINT NOT NULL,
    site TEXT NOT NULL,
    depth BIGINT NOT NULL, -- references and redirects from a page
    url TEXT NOT NULL,
    http_status BIGINT,
    error TEXT,
    redirects_to TEXT,
    hops BIGINT NOT NULL DEFAULT 0,
    ended_outside BIGINT, -- after those hops; NULL before its first result
    facts BLOB,
    anchors BLOB,
    document BLOB,
    PRIMARY KEY (crawl, turn)
) WITHOUT ROWID;
CREATE UNIQUE INDEX crawl_targets_by_key ON crawl_targets ((crawl + 0), url_key);
CREATE INDEX crawl_targets_by_status ON crawl_targets ((crawl * 1), status, is_outside, site, turn);

-- What the findings about one target have in common.
CREATE TABLE crawl_finding_groups (
    crawl BIGINT NOT NULL,
    number BIGINT NOT NULL,
    code TEXT NOT NULL,
    url TEXT, -- NULL if each finding is about its own page
    http_status BIGINT,
    message TEXT NOT NULL,
    pages BIGINT NOT NULL DEFAULT 0,
    ranking BIGINT, -- by code, and then the most pages first
    PRIMARY KEY (crawl, number)
) WITHOUT ROWID;
CREATE INDEX crawl_finding_groups_by_ranking ON crawl_finding_groups ((crawl * 1), ranking)
    WHERE ranking IS NOT NULL;

CREATE TABLE crawl_findings (
    crawl BIGINT NOT NULL,
    number BIGINT NOT NULL, -- its group's, plus its place in the group
    page_key BIGINT NOT NULL,
    fault_key BIGINT NOT NULL,
    page TEXT, -- NULL if crawl_pages has it
    line BIGINT,
    link_text TEXT,
    fragment TEXT,
    since BIGINT NOT NULL,
    PRIMARY KEY (crawl, number)
) WITHOUT ROWID;
CREATE INDEX crawl_findings_by_page ON crawl_findings ((crawl + 0), page_key, fault_key);
