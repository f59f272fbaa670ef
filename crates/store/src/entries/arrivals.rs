//! The three ways in which an entry reaches someone who holds its feed, as parts of a query.
//!
//! Each gives the position in the log (as `place`) and the `id` of the next `?5` entries after the cursor `(?3, ?4)`, from the
//! feeds in the table `held`.

use crate::Tx;
use crate::sql::Dialect;

pub(super) struct Arrivals {
    /// Which of the held feeds `h` can bring any.
    feeds: &'static str,
    /// They include the entries `e`.
    tables: &'static str,
    condition: &'static str,
    /// The position at which `e` arrives.
    position: &'static str,
    order: &'static str,
}

/// It was stored while its feed was held.
pub(super) const STORED_SINCE: Arrivals = Arrivals {
    feeds: "TRUE",
    tables: "entries e",
    condition: "e.feed_id = h.feed_id AND e.id > CASE WHEN h.since > ?3 THEN h.since ELSE ?3 END",
    position: "e.id",
    order: "e.id",
};

/// The same, less what is withheld from any subscriber of the feed `?1`: any of them may be shown
/// the feed's own log.
pub(super) const STORED_FOR_ALL: Arrivals = Arrivals {
    condition: "e.feed_id = h.feed_id AND e.id > CASE WHEN h.since > ?3 THEN h.since ELSE ?3 END
        AND (SELECT 1 FROM withheld_entries w
             WHERE w.entry_id = e.id AND w.listed_at IS NULL AND w.feed_id + 0 = ?1
                 AND w.moved_at <= (SELECT max(since) FROM subscriptions WHERE feed_id = ?1)
             LIMIT 1) IS NULL",
    ..STORED_SINCE
};

/// It was stored before its feed was held.
pub(super) const STORED_BEFORE: Arrivals = Arrivals {
    feeds: "h.since > 0 AND h.since >= ?3",
    tables: "entries e",
    condition: "e.feed_id = h.feed_id
        AND e.id > CASE WHEN h.since = ?3 THEN ?4 ELSE 0 END AND e.id < h.since
        AND (SELECT 1 FROM withheld_entries w
             WHERE w.entry_id = e.id AND w.moved_at <= h.since
                 AND (w.listed_at IS NULL OR w.listed_at > h.since)
             LIMIT 1) IS NULL",
    position: "h.since",
    order: "h.since, e.id",
};

/// It was withheld then, and the feed's new URL has listed it since.
pub(super) const RELEASED: Arrivals = Arrivals {
    feeds: "h.since > 0",
    tables: "withheld_entries w CROSS JOIN entries e",
    condition: "w.feed_id = h.feed_id AND e.id = w.entry_id
        AND w.moved_at <= h.since AND w.listed_at > h.since
        AND w.listed_at >= ?3 AND (w.listed_at > ?3 OR w.entry_id > ?4)",
    position: "w.listed_at",
    order: "w.listed_at, e.id",
};

impl Arrivals {
    /// SQLite goes feed by feed, and leaves each once it is past the page. PostgreSQL must be told
    /// to, and then takes only the feeds whose next entry comes first.
    pub fn query(&self, tx: &Tx) -> String {
        let Self { feeds, tables, condition, position, order } = self;
        let condition = format!("{condition} AND {}", has_no_duplicate(position));
        if tx.dialect() == Dialect::Sqlite {
            return format!(
                "SELECT {position} AS place, e.id FROM held h CROSS JOIN {tables}
                 WHERE {feeds} AND {condition} ORDER BY {order} LIMIT ?5"
            );
        }
        let of_one_feed = format!("FROM {tables} WHERE {condition} ORDER BY {order}");
        format!(
            "SELECT next.place, next.id FROM (
                 SELECT * FROM held h WHERE {feeds}
                 ORDER BY (SELECT {position} {of_one_feed} LIMIT 1) NULLS LAST LIMIT ?5) AS h
             CROSS JOIN LATERAL (SELECT {position} AS place, e.id {of_one_feed} LIMIT ?5) AS next
             ORDER BY 1, 2 LIMIT ?5"
        )
    }
}

/// As [`STORED_SINCE`], for a reader of so many feeds that it is quicker to go through all entries.
pub(super) fn stored_since_among_all() -> String {
    format!(
        "SELECT e.id AS place, e.id FROM entries e
         WHERE e.id > ?3 AND e.id > (SELECT since FROM held WHERE held.feed_id = e.feed_id) AND {}
         ORDER BY e.id LIMIT ?5",
        has_no_duplicate("e.id")
    )
}

/// The condition that the entry `e`, which arrives at `position`, has no duplicate that came before it.
/// With `NOT EXISTS`, PostgreSQL may plan a join with all duplicates in place of a look-up.
pub(super) fn has_no_duplicate(position: &str) -> String {
    format!(
        "(SELECT 1 FROM entry_twins t CROSS JOIN held earlier
          WHERE t.entry_id = e.id AND t.paired_at <= {position}
              AND earlier.feed_id = t.earlier_feed_id AND earlier.since < t.held_before
              AND NOT EXISTS (
                  SELECT 1 FROM withheld_entries x WHERE x.entry_id = t.earlier_id
                      AND x.moved_at <= earlier.since AND x.listed_at IS NULL)
          LIMIT 1) IS NULL"
    )
}
