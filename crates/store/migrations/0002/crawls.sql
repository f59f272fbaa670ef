-- What each sitemap gave. One that was read before this migration has no row.
CREATE TABLE crawl_listings (
    crawl BIGINT NOT NULL,
    url_key BIGINT NOT NULL,
    answer TEXT NOT NULL,
    sitemaps BLOB NOT NULL, -- keys, packed as in crawl_links
    pages BLOB NOT NULL,
    PRIMARY KEY (crawl, url_key)
);

-- The key of a pending page's path, for as long as the page waits to be counted in crawl_variants.
ALTER TABLE crawl_pages ADD COLUMN variant_of BIGINT;
CREATE INDEX crawl_pages_deferred ON crawl_pages (crawl, depth, variant_of)
    WHERE variant_of IS NOT NULL;
