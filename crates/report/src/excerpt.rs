//! How a report stays small, whatever the size of its crawl.

/// The start of a list, and how long the whole is.
#[derive(Debug)]
pub struct Excerpt<T> {
    pub shown: Vec<T>,
    pub total: u64,
}

impl<T> Default for Excerpt<T> {
    fn default() -> Self {
        Self { shown: Vec::new(), total: 0 }
    }
}

impl<T> Excerpt<T> {
    /// Counts the item, and keeps it if fewer than `most` are kept.
    pub fn add(&mut self, item: T, most: usize) {
        self.total += 1;
        if self.shown.len() < most {
            self.shown.push(item);
        }
    }

    pub fn left_out(&self) -> u64 {
        self.total.saturating_sub(self.shown.len() as u64)
    }
}

/// How much one section of a report lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Targets, or pages.
    pub groups: usize,
    /// Over all groups.
    pub rows: usize,
    pub rows_per_group: usize,
}

impl Limits {
    /// The same with fewer groups and rows.
    pub fn divided_by(self, divisor: usize) -> Self {
        Self { groups: self.groups / divisor, rows: self.rows / divisor, ..self }
    }
}

/// Cuts the longest lists first, until all together show `most` items at most. So a flood of one
/// kind hides no other.
pub fn trim_evenly<'a, T: 'a>(lists: impl IntoIterator<Item = &'a mut Excerpt<T>>, most: usize) {
    let mut lists = Vec::from_iter(lists);
    // Of equal lists, the earlier get what does not divide evenly.
    lists.reverse();
    lists.sort_by_key(|list| list.shown.len());
    let mut room = most;
    let shares = (1..=lists.len()).rev();
    for (list, lists_left) in lists.into_iter().zip(shares) {
        list.shown.truncate(room / lists_left);
        room -= list.shown.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trimmed<const N: usize>(lengths: [u64; N], most: usize) -> [(usize, u64); N] {
        let mut lists = lengths.map(|total| Excerpt { shown: Vec::from_iter(0..total), total });
        trim_evenly(&mut lists, most);
        lists.map(|list| (list.shown.len(), list.left_out()))
    }

    #[test]
    fn short_lists_stay_whole_and_long_ones_share_the_rest() {
        assert_eq!(trimmed([100, 2, 50], 20), [(9, 91), (2, 0), (9, 41)]);
        assert_eq!(trimmed([3, 4], 7), [(3, 0), (4, 0)]);
        assert_eq!(trimmed([5, 5, 5], 2), [(1, 4), (1, 4), (0, 5)]);
    }
}
