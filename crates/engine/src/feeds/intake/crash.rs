//! What a check says of a feed that a process did not survive.

use mannerly_policy::Time;

pub(crate) fn explain_crash(held_until: Option<Time>) -> String {
    let when = held_until.map_or("at its next check".to_owned(), |time| format!("after {time}"));
    format!(
        "Mannerly was killed or ran out of memory while it read this large feed, which is read \
         again {when}; if that recurs, give it more memory, or lower `parsed` under [limits]"
    )
}
