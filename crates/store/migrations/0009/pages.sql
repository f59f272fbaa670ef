-- Of a page that may be a rate limiter's notice, so that a resumed crawl can still test it.
ALTER TABLE crawl_pages ADD COLUMN fingerprint BLOB;
