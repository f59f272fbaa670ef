//! Whether an entry reaches the holder `h` of its feed, as parts of a query. Each function takes
//! the SQL for the entry's id.

use super::scope::EntryScope;

/// Later than any position.
pub(super) const NEVER: &str = "9223372036854775807";

/// The position at which the entry arrives: when it is stored, when its feed comes to be held, or
/// when a [withheld](super::withheld) one is released.
pub(super) fn arrival(entry: &str) -> String {
    format!(
        "CASE WHEN {entry} > h.since THEN {entry} ELSE coalesce((
             SELECT coalesce(w.listed_at, {NEVER}) FROM withheld_entries w
             WHERE w.entry_id = {entry} AND w.moved_at <= h.since
                 AND (w.listed_at IS NULL OR w.listed_at > h.since)
             LIMIT 1), h.since) END"
    )
}

/// The entry, which arrives at `position`, has no [duplicate](super::duplicates) that came before
/// it. With `NOT EXISTS`, PostgreSQL may plan a join with all duplicates in place of a look-up.
pub(super) fn has_no_duplicate(entry: &str, position: &str) -> String {
    format!(
        "(SELECT 1 FROM entry_twins t CROSS JOIN held earlier
          WHERE t.entry_id = {entry} AND {} LIMIT 1) IS NULL",
        is_covered(position)
    )
}

/// The later entry of the pair `t` arrives at `position`, and the holding `earlier` has brought the
/// earlier one.
pub(super) fn is_covered(position: &str) -> String {
    format!(
        "t.paired_at <= {position}
         AND earlier.feed_id = t.earlier_feed_id AND earlier.since < t.held_before
         AND NOT EXISTS (
             SELECT 1 FROM withheld_entries x WHERE x.entry_id = t.earlier_id
                 AND x.moved_at <= earlier.since AND x.listed_at IS NULL)"
    )
}

/// The entry is not one that reaches the reader `?1` [late](super::late), after `position`.
pub(super) fn is_not_awaited(entry: &str, position: &str) -> String {
    format!(
        "(SELECT 1 FROM late_entries l
          WHERE l.reader_id = ?1 AND l.feed_id = h.feed_id AND l.entry_id = {entry}
              AND l.position > {position}) IS NULL"
    )
}

/// The entry arrived before `position`.
pub(super) fn has_arrived(entry: &str, position: &str) -> String {
    let arrival = arrival(entry);
    format!("{arrival} < {position} AND {}", has_no_duplicate(entry, &arrival))
}

/// The entry is not withdrawn at `position`.
pub(super) fn stands(entry: &str, position: &str) -> String {
    format!(
        "(SELECT r.kind FROM entry_changes r
          WHERE r.entry_id = {entry} AND r.position < {position}
              AND r.kind IN ('withdrawn', 'restored')
          ORDER BY r.position DESC LIMIT 1) IS DISTINCT FROM 'withdrawn'"
    )
}

/// A feed's own list may be shown to any of its subscribers, so it leaves out what is withheld
/// from any of them.
pub(super) fn suits(scope: &EntryScope, entry: &str) -> String {
    let EntryScope::Feed(_) = scope else { return "TRUE".to_owned() };
    format!(
        "(SELECT 1 FROM withheld_entries w
          WHERE w.entry_id = {entry} AND w.listed_at IS NULL AND w.feed_id + 0 = ?1
              AND w.moved_at <= (SELECT max(since) FROM subscriptions WHERE feed_id = ?1)
          LIMIT 1) IS NULL"
    )
}
