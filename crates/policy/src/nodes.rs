//! How nodes share the sites between them.

use std::time::Duration;

use serde::Deserialize;

use crate::{SECOND, Site};

const WORDS: usize = Site::PARTITIONS.div_ceil(64) as usize;

/// A set of [partitions](Site::partition).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Partitions([u64; WORDS]);

impl Partitions {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    pub fn contains(self, partition: u16) -> bool {
        let word = self.0.get(usize::from(partition / 64));
        word.is_some_and(|word| word >> (partition % 64) & 1 == 1)
    }

    pub fn has(self, site: &Site) -> bool {
        self == Self::ALL || self.contains(site.partition())
    }

    pub fn iter(self) -> impl Iterator<Item = u16> {
        (0..Site::PARTITIONS).filter(move |&partition| self.contains(partition))
    }

    pub fn count(self) -> usize {
        self.iter().count()
    }

    pub fn without(self, others: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !others.0[word]))
    }
}

impl FromIterator<u16> for Partitions {
    fn from_iter<I: IntoIterator<Item = u16>>(partitions: I) -> Self {
        let mut set = Self::NONE;
        for partition in partitions.into_iter().filter(|&number| number < Site::PARTITIONS) {
            set.0[usize::from(partition / 64)] |= 1 << (partition % 64);
        }
        set
    }
}

/// The partitions that `node` should have: as many of those it holds as its share allows, and
/// then free ones. `staying` are the nodes that are not on their way out, oldest first.
///
/// Every node works this out for itself, and none takes what another holds.
pub fn share<N: PartialEq>(
    node: &N,
    staying: &[N],
    held: Partitions,
    free: Partitions,
) -> Partitions {
    let Some(rank) = staying.iter().position(|other| other == node) else {
        return Partitions::NONE;
    };
    let all = usize::from(Site::PARTITIONS);
    let quota = all / staying.len() + usize::from(rank < all % staying.len());
    held.iter().chain(free.iter()).take(quota).collect()
}

/// The `[nodes]` section of the configuration.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeRules {
    pub lease: Lease,
}

impl Default for NodeRules {
    fn default() -> Self {
        Self { lease: Lease(15 * SECOND) }
    }
}

/// How long a silent node keeps its sites.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "humantime_serde::Serde<Duration>")]
pub struct Lease(Duration);

impl Lease {
    pub fn length(self) -> Duration {
        self.0
    }

    /// The time between renewals, and so between the steps of a hand-over.
    pub fn heartbeat_interval(self) -> Duration {
        SECOND.min(self.0 / 8)
    }

    /// How long after asking for a renewal a node may start requests. In the rest of the lease
    /// they can end, and clocks may differ in speed.
    pub fn usable(self) -> Duration {
        self.0 - self.0 / 4
    }

    /// How long a node must have been back before it may end the lease of another: what kept it
    /// from the database has probably kept them all.
    pub fn grace_period(self) -> Duration {
        3 * self.heartbeat_interval()
    }
}

impl TryFrom<humantime_serde::Serde<Duration>> for Lease {
    type Error = &'static str;

    fn try_from(length: humantime_serde::Serde<Duration>) -> Result<Self, Self::Error> {
        let length = length.into_inner();
        if !(SECOND..=crate::HOUR).contains(&length) {
            return Err("a lease lasts from 1s to 1h");
        }
        Ok(Self(length))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Lets each node take its share twice over, and returns how many partitions changed hands.
    fn settle(held: &mut BTreeMap<u8, Partitions>, staying: &[u8]) -> usize {
        let mut moved = 0;
        for node in held.keys().rev().copied().collect::<Vec<_>>().repeat(2) {
            let free = held.values().fold(Partitions::ALL, |free, &set| free.without(set));
            let wanted = share(&node, staying, held[&node], free);
            moved += wanted.without(held[&node]).count();
            held.insert(node, wanted);
        }
        moved
    }

    fn assert_even_and_whole(held: &BTreeMap<u8, Partitions>, staying: &[u8]) {
        let counts: Vec<_> = staying.iter().map(|node| held[node].count()).collect();
        assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1, "{counts:?}");
        assert_eq!(counts.iter().sum::<usize>(), 256);
        assert_eq!(held.values().flat_map(|set| set.iter()).collect::<Partitions>().count(), 256);
    }

    #[test]
    fn only_the_share_of_a_node_that_comes_or_goes_changes_hands() {
        let (mut held, mut staying) = (BTreeMap::new(), Vec::new());
        for node in 1..=40 {
            held.insert(node, Partitions::NONE);
            staying.push(node);
            assert_eq!(settle(&mut held, &staying), 256 / staying.len());
            assert_even_and_whole(&held, &staying);
        }
        while staying.len() > 1 {
            let leaving = staying.remove(staying.len() / 3);
            let its_share = held[&leaving].count();
            assert_eq!(settle(&mut held, &staying), its_share);
            assert_even_and_whole(&held, &staying);
        }
    }

    #[test]
    fn a_node_stops_asking_well_before_its_lease_ends_and_renews_well_before_that() {
        for seconds in [1, 15, 3600] {
            let lease = Lease(seconds * SECOND);
            assert!(
                4 * lease.heartbeat_interval() < lease.usable() && lease.usable() < lease.length()
            );
        }
    }
}
