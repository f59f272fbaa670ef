//! A finding's number, which orders a crawl's findings so that every usual list is a range of them.
//!
//! From the highest bit down it has: whether the finding was only carried over, its code, its group,
//! and its place in the group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use mannerly_policy::audit::{Fault, FaultKey, FindingCode, FindingKind};

use crate::sql::id_type;

pub(super) const GROUP_SHIFT: u32 = 28;
const CODE_SHIFT: u32 = 56;
/// From here on, findings of an earlier crawl that this one could not test. No list has them.
pub(super) const CARRIED: i64 = 1 << 62;

id_type!(
    /// The number of a group's first finding.
    GroupId
);

impl GroupId {
    pub(super) fn numbers(self) -> Range<i64> {
        self.0..self.0.saturating_add(1 << GROUP_SHIFT).min(CARRIED)
    }
}

pub(super) fn of_code(code: FindingCode) -> Range<i64> {
    let first = (code as i64) << CODE_SHIFT;
    first..first + (1 << CODE_SHIFT)
}

/// Gives out the numbers of one crawl's findings.
#[derive(Default)]
pub struct Numbering {
    /// The last number of each group, by whether it is carried over and by its key.
    last: [HashMap<FaultKey, i64>; 2],
    groups: i64,
}

impl Numbering {
    /// The first number of a group is its id.
    pub fn next(&mut self, fault: &Fault, is_carried: bool) -> i64 {
        let last = self.last[usize::from(is_carried)].entry(fault.group_key());
        *last.and_modify(|last| *last += 1).or_insert_with(|| {
            self.groups += 1;
            let base = if is_carried { CARRIED } else { 0 };
            base + of_code(fault.code).start + (self.groups << GROUP_SHIFT)
        })
    }

    /// The listed groups with their numbers of pages: by code, and then the most pages first.
    pub fn ranked(self) -> (Vec<(GroupId, u64)>, Vec<FindingKind>) {
        let [listed, _] = self.last;
        let with_size = |last: i64| (group_of(last), (last - group_of(last).0 + 1).unsigned_abs());
        let mut groups: Vec<_> = listed.into_values().map(with_size).collect();
        groups.sort_unstable_by_key(|&(id, pages)| (id.0 >> CODE_SHIFT, Reverse(pages), id));

        let mut sums = BTreeMap::<i64, (u64, u64)>::new();
        for (id, pages) in &groups {
            let (findings, groups) = sums.entry(id.0 >> CODE_SHIFT).or_default();
            *findings += pages;
            *groups += 1;
        }
        let kinds = FindingCode::ALL.iter().filter_map(|&code| {
            let &(findings, groups) = sums.get(&(code as i64))?;
            Some(FindingKind { code, findings, groups })
        });
        (groups, kinds.collect())
    }
}

pub(super) fn group_of(number: i64) -> GroupId {
    GroupId(number >> GROUP_SHIFT << GROUP_SHIFT)
}

/// Orders the groups as [`Numbering::ranked`] does, within the range of their code.
pub(super) fn ranking(group: GroupId, index: usize) -> i64 {
    (group.0 >> CODE_SHIFT << CODE_SHIFT) + index as i64
}
