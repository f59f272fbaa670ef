CREATE TABLE crawl_schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    options TEXT NOT NULL, -- JSON; may hold credentials
    period BIGINT NOT NULL,
    next_at BIGINT NOT NULL,
    crawl BIGINT REFERENCES crawls (id) ON DELETE SET NULL, -- the latest
    resumes BIGINT NOT NULL DEFAULT 0 -- of that crawl
);
CREATE INDEX crawl_schedules_by_crawl ON crawl_schedules (crawl);
