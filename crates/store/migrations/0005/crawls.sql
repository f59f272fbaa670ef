-- Each of these indexes spells `crawl` in a way of its own, so that a query can name the one it
-- needs. PostgreSQL takes a crawl that is newer than its statistics for a single row, and would
-- find a page by reading the whole crawl through any index that begins with that column.
DROP INDEX crawl_pages_by_key;
CREATE UNIQUE INDEX crawl_pages_by_key ON crawl_pages ((crawl + 0), url_key);
DROP INDEX crawl_pages_by_status;
CREATE INDEX crawl_pages_by_status ON crawl_pages ((crawl * 1), status, turn);
DROP INDEX crawl_pages_deferred;
CREATE INDEX crawl_pages_deferred ON crawl_pages ((crawl - 0), depth, variant_of)
    WHERE variant_of IS NOT NULL;
DROP INDEX crawl_sitemaps_by_state;
CREATE INDEX crawl_sitemaps_by_state ON crawl_sitemaps ((crawl * 1), state, url_key);

-- Pages whose depth was lowered, until the same is done for the pages that they lead to.
CREATE TABLE crawl_lowered (
    crawl BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    url_key BIGINT NOT NULL,
    links_done BIGINT NOT NULL,
    PRIMARY KEY (crawl, depth, url_key)
) WITHOUT ROWID;

-- The skipped URLs that have no row, as a log of changes.
CREATE TABLE crawl_unlisted (
    crawl BIGINT NOT NULL,
    part BIGINT NOT NULL,
    reason TEXT, -- NULL for URLs that got a row after all
    url_keys BLOB NOT NULL, -- packed as in crawl_links
    PRIMARY KEY (crawl, part)
);

-- How often in a row its process died before it had stored a result.
ALTER TABLE crawls ADD COLUMN deaths BIGINT NOT NULL DEFAULT 0;

-- Crawls that are gone, but still have rows in the other tables.
CREATE TABLE crawl_removals (crawl BIGINT NOT NULL PRIMARY KEY) WITHOUT ROWID;

ALTER TABLE crawl_schedules ADD COLUMN keep BIGINT; -- how many of its crawls; NULL for all
ALTER TABLE crawls ADD COLUMN schedule BIGINT; -- which may have been removed since
CREATE INDEX crawls_by_schedule ON crawls (schedule, id) WHERE schedule IS NOT NULL;
