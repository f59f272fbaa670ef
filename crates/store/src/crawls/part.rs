use crate::Result;

/// How many rows one step of a [`Part::search`] reads.
pub(super) const STEP: usize = 1000;

/// One part of a list that is too long to hold whole.
#[derive(Debug)]
pub struct Part<T> {
    pub items: Vec<T>,
    /// The `after` that gives the next part.
    pub next: i64,
    pub has_more: bool,
}

impl<T> Part<T> {
    /// From items with their cursors; one more than `limit` shows that the list goes on.
    pub(super) fn of(mut items: Vec<(i64, T)>, after: i64, limit: usize) -> Self {
        let has_more = items.len() > limit;
        items.truncate(limit);
        let next = items.last().map_or(after, |&(cursor, _)| cursor);
        Self { items: items.into_iter().map(|(_, item)| item).collect(), next, has_more }
    }

    /// Searches a [`STEP`] at a time. `step` reads on from a cursor, and gives what it found
    /// and the cursor it came to, or `None` at the end. So that every call is quick, a part may
    /// be short or empty although more follows.
    pub(super) fn search(
        after: i64,
        limit: usize,
        mut step: impl FnMut(i64) -> Result<Option<(Vec<(i64, T)>, i64)>>,
    ) -> Result<Self> {
        const MAX_STEPS: usize = 20;

        let mut found = Vec::new();
        let mut read_to = after;
        for _ in 0..MAX_STEPS {
            let Some((more, cursor)) = step(read_to)? else {
                return Ok(Self::of(found, after, limit));
            };
            found.extend(more);
            read_to = cursor;
            if found.len() > limit {
                return Ok(Self::of(found, after, limit));
            }
        }
        Ok(Self { next: read_to, has_more: true, ..Self::of(found, after, limit) })
    }
}
