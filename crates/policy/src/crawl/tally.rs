//! Counting the skipped URLs that get no row, each once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use super::{Skip, UrlKey};

/// What a hash table of 2²² slots, or 36 MiB, holds before it would grow.
const MOST_KEYS: usize = (1 << 22) / 8 * 7;

/// It is exact while the keys fit in memory. From then on it holds an even sample of them, which
/// does not depend on their order, and is right to about a thousandth.
#[derive(Debug)]
pub struct SkipTally {
    keys: BTreeMap<Skip, HashSet<UrlKey>>,
    most_keys: usize,
    /// The sample is the keys that end in so many zero bits.
    halvings: u32,
    changes: HashMap<UrlKey, Option<Skip>>,
}

impl Default for SkipTally {
    fn default() -> Self {
        Self::holding(MOST_KEYS)
    }
}

impl SkipTally {
    fn holding(most_keys: usize) -> Self {
        Self { keys: BTreeMap::new(), most_keys, halvings: 0, changes: HashMap::new() }
    }

    /// Counts the URL under this reason alone, or with `None` not at all.
    pub fn set(&mut self, key: UrlKey, reason: Option<Skip>) {
        let before = self.reason_for(key);
        if before == reason || !is_sampled(key, self.halvings) {
            return;
        }
        self.changes.insert(key, reason);
        if let Some(before) = before {
            self.keys.entry(before).or_default().remove(&key);
        }
        if let Some(reason) = reason {
            self.keys.entry(reason).or_default().insert(key);
        }
        if self.keys.values().map(HashSet::len).sum::<usize>() >= self.most_keys {
            self.halvings += 1;
            for keys in self.keys.values_mut() {
                // A new table: the gaps that removals leave would make the old one grow.
                *keys = keys.drain().filter(|&key| is_sampled(key, self.halvings)).collect();
            }
        }
    }

    /// `None` also for a URL that is counted, but is not in the sample.
    pub fn reason_for(&self, key: UrlKey) -> Option<Skip> {
        self.keys.iter().find(|(_, keys)| keys.contains(&key)).map(|(&reason, _)| reason)
    }

    /// Whether it holds the key of every URL that it counts.
    pub fn is_exact(&self) -> bool {
        self.halvings == 0
    }

    pub fn by_reason(&self) -> impl Iterator<Item = (Skip, u64)> {
        let counts = self.keys.iter().filter(|(_, keys)| !keys.is_empty());
        counts.map(|(&reason, keys)| (reason, (keys.len() as u64) << self.halvings))
    }

    pub fn total(&self) -> u64 {
        self.by_reason().map(|(_, urls)| urls).sum()
    }

    /// What [`SkipTally::set`] must be given to bring a copy from the last call up to date.
    pub fn take_changes(&mut self) -> HashMap<UrlKey, Option<Skip>> {
        mem::take(&mut self.changes)
    }
}

fn is_sampled(key: UrlKey, halvings: u32) -> bool {
    key.0.trailing_zeros() >= halvings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u32) -> UrlKey {
        UrlKey::of_stored(&number.to_string())
    }

    #[test]
    fn a_url_is_counted_once_under_its_last_reason() {
        let mut tally = SkipTally::default();
        let (depth, pages) = (Some(Skip::MaxDepth), Some(Skip::MaxPages));
        for (number, reason) in
            [(1, depth), (1, depth), (2, depth), (2, pages), (3, pages), (3, None)]
        {
            tally.set(key(number), reason);
        }
        assert_eq!(Vec::from_iter(tally.by_reason()), [(Skip::MaxDepth, 1), (Skip::MaxPages, 1)]);
    }

    #[test]
    fn past_its_memory_it_comes_close_in_any_order() {
        let total = |numbers: Vec<u32>| {
            let mut tally = SkipTally::holding(4000);
            numbers.into_iter().for_each(|number| tally.set(key(number), Some(Skip::MaxPages)));
            assert!(tally.keys[&Skip::MaxPages].len() < 4000 && !tally.is_exact());
            tally.total()
        };
        let forwards = total((0..50_000).collect());
        assert_eq!(forwards, total((0..50_000).rev().chain(0..50_000).collect()));
        assert!(forwards.abs_diff(50_000) < 2500, "{forwards}");
    }
}
