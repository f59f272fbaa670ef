//! How a query names the crawl in order to get one index, whatever the statistics say.
//!
//! The plain column gives the primary key. A value to compare these with must be a parameter or a
//! sum: SQLite would not use the index for a column or a cast.

/// Goes on with `url_key`, or for findings with `page_key` and `fault_key`.
pub(super) const BY_KEY: &str = "crawl + 0";
/// Goes on with `status` and `turn`; for targets, `is_outside` and `site` stand between them. For
/// sitemaps it goes on with `state` and `url_key`.
pub(super) const BY_STATUS: &str = "crawl * 1";
/// Goes on with `depth` and `variant_of`, which must not be NULL.
pub(super) const DEFERRED: &str = "crawl - 0";
/// Goes on with the `ranking` of a group of findings.
pub(super) const BY_RANKING: &str = "crawl * 1";
