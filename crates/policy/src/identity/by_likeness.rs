//! Finds the entries whose guid or link has changed, among the stored ones that are not taken.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::history::{History, Stored};
use super::marks::{Mark, Marks, Probe};
use super::matcher::Matcher;
use crate::{MINUTE, Time};

/// How many stored lookalikes are weighed for an entry, beyond those that the document has too.
const SPARE_CANDIDATES: usize = 8;
/// When the dates of so many different entries have moved, it is no chance.
const SEVERAL: usize = 3;

/// The open entries that one probe fits, and the stored ones.
struct Lookalikes<Id> {
    entries: Vec<usize>,
    stored: Vec<Stored<Id>>,
}

/// An entry that is a stored one in all but its date.
struct Redated<Id> {
    index: usize,
    id: Id,
    wording: Option<Mark>,
    from: Time,
    to: Time,
}

pub(super) fn claim<H: History>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
) -> Result<(), H::Error> {
    let by_title_and_date = |marks: &Marks| Some(Probe::TitleDate(marks.title, marks.date?));
    for group in lookalikes(matcher, history, by_title_and_date)? {
        claim_by_a_third_trait(matcher, &group);
    }
    let mut redated = Vec::new();
    for group in lookalikes(matcher, history, |marks| marks.wording.map(Probe::Wording))? {
        redated.extend(claim_where_dates_say_nothing(matcher, group));
    }
    for entry in moved_together(redated) {
        matcher.claim(entry.index, entry.id);
    }
    Ok(())
}

/// Entries with one probe share one look-up.
fn lookalikes<H: History>(
    matcher: &Matcher<H::Id>,
    history: &mut H,
    probe: fn(&Marks) -> Option<Probe>,
) -> Result<Vec<Lookalikes<H::Id>>, H::Error> {
    let (open, mut groups) = (matcher.open(), Vec::new());
    if open.is_empty() {
        return Ok(groups);
    }
    let mut alike = HashMap::<Probe, Vec<usize>>::new();
    for (index, entry) in matcher.document.iter().enumerate() {
        if let Some(probe) = probe(&entry.marks) {
            alike.entry(probe).or_default().push(index);
        }
    }
    for index in open {
        let Some(probe) = probe(&matcher.document[index].marks) else { continue };
        let Some(mut entries) = alike.remove(&probe) else { continue };
        let mut stored = history.find(probe, entries.len() + SPARE_CANDIDATES)?;
        stored.retain(|stored| matcher.is_free(stored.id));
        entries.retain(|&index| matcher.is_open(index));
        if !stored.is_empty() {
            groups.push(Lookalikes { entries, stored });
        }
    }
    Ok(groups)
}

/// For entries with the same title and date.
fn claim_by_a_third_trait<Id: Copy + Eq + Hash>(matcher: &mut Matcher<Id>, group: &Lookalikes<Id>) {
    // Each with whether an entry has it at all, since what is absent is not the same.
    type Trait = (fn(&Marks) -> Option<Mark>, fn(&Marks) -> bool);
    let closest_first: [Trait; 5] = [
        (|marks| marks.wording, Marks::has_name),
        (|marks| Some(marks.link), Marks::has_name),
        (|marks| Some(marks.content), Marks::has_content),
        (|marks| marks.text, Marks::has_content),
        (|marks| marks.file, Marks::has_content),
    ];
    for (mark, is_present) in closest_first {
        let mut free = HashMap::<Mark, Vec<Id>>::new();
        for stored in group.stored.iter().filter(|stored| matcher.is_free(stored.id)) {
            if let Some(mark) = mark(&stored.marks) {
                free.entry(mark).or_default().push(stored.id);
            }
        }
        for &index in &group.entries {
            let marks = &matcher.document[index].marks;
            if is_present(marks)
                && matcher.is_open(index)
                && let Some(id) = mark(marks).and_then(|mark| free.get_mut(&mark)?.pop())
            {
                matcher.claim(index, id);
            }
        }
    }
}

/// For entries with the same wording. Returns those that only a date keeps apart.
fn claim_where_dates_say_nothing<Id: Copy + Eq + Hash>(
    matcher: &mut Matcher<Id>,
    Lookalikes { entries, mut stored }: Lookalikes<Id>,
) -> Vec<Redated<Id>> {
    let mut left = Vec::new();
    for index in entries {
        let new = &matcher.document[index].marks;
        let says_nothing = |old: &Stored<Id>| {
            new.date.is_none()
                || old.marks.date.is_none()
                || new.is_dated_at_fetch && old.marks.is_dated_at_fetch
        };
        match stored.iter().take(SPARE_CANDIDATES).position(says_nothing) {
            Some(place) => _ = matcher.claim(index, stored.swap_remove(place).id),
            // Without content, the date is all that a post of a series has of its own.
            None if new.has_content() => left.push(index),
            None => {}
        }
    }
    let redated = |(index, old): (usize, Stored<Id>)| {
        let new = &matcher.document[index].marks;
        Some(Redated {
            index,
            id: old.id,
            wording: new.wording,
            from: old.marks.date?,
            to: new.date?,
        })
    };
    left.into_iter().zip(stored).filter_map(redated).collect()
}

/// A rebuilt site or a new time zone moves many dates. A bulletin that is issued again moves its own.
fn moved_together<Id>(redated: Vec<Redated<Id>>) -> Vec<Redated<Id>> {
    let wordings: HashSet<_> = redated.iter().map(|entry| entry.wording).collect();
    let are_close = |one: i64, other: i64| one.abs_diff(other) <= MINUTE.as_secs();
    let shift = |entry: &Redated<Id>| entry.to.unix_seconds() - entry.from.unix_seconds();
    let are_together = match &redated[..] {
        [one, other] if wordings.len() == 2 => {
            are_close(one.to.unix_seconds(), other.to.unix_seconds())
                || are_close(shift(one), shift(other))
        }
        _ => wordings.len() >= SEVERAL,
    };
    if are_together { redated } else { Vec::new() }
}
