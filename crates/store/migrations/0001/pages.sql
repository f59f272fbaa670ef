-- Indexes that only the web pages read. The partial ones cost a healthy feed or page nothing.

CREATE INDEX feeds_failing ON feeds (id) WHERE failures > 0 AND subscribers > 0;
CREATE INDEX feeds_quiet ON feeds (id) WHERE recent_posts = 0 AND fetched = 1 AND subscribers > 0;
CREATE INDEX feed_sites_due ON feed_sites (due_at);
CREATE INDEX crawl_pages_failed ON crawl_pages (crawl, status, http_status, turn)
    WHERE status IN ('not_found', 'failed', 'rate_limited', 'challenged');
