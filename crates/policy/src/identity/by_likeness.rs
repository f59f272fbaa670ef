//! Finds the entries whose guid or link has changed, among the stored ones that are not taken.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::hashes::{EntryLookup, IdentityHashes, StableHash};
use super::matcher::{Matcher, StoredEntries, StoredEntry};
use crate::{MINUTE, Time};

/// How many similar stored entries are compared with an entry, beyond those in the document.
const SPARE_CANDIDATES: usize = 8;
/// When the dates of so many different entries have moved, it is no chance.
const SEVERAL: usize = 3;

/// The unmatched entries that one lookup fits, and the stored ones.
struct SimilarEntries<Id> {
    entries: Vec<usize>,
    stored: Vec<StoredEntry<Id>>,
}

/// An entry that is a stored one in all but its date.
struct Redated<Id> {
    index: usize,
    id: Id,
    wording: Option<StableHash>,
    from: Time,
    to: Time,
}

pub(super) fn claim<H: StoredEntries>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
) -> Result<(), H::Error> {
    let by_title_and_date =
        |hashes: &IdentityHashes| Some(EntryLookup::TitleDate(hashes.title, hashes.date?));
    for group in similar_entries(matcher, history, by_title_and_date)? {
        claim_by_a_third_field(matcher, &group);
    }
    let mut redated = Vec::new();
    for group in
        similar_entries(matcher, history, |hashes| hashes.wording.map(EntryLookup::Wording))?
    {
        redated.extend(claim_where_dates_are_unreliable(matcher, group));
    }
    for entry in moved_together(redated) {
        matcher.claim(entry.index, entry.id);
    }
    Ok(())
}

/// Entries with the same lookup share one query.
fn similar_entries<H: StoredEntries>(
    matcher: &Matcher<H::Id>,
    history: &mut H,
    lookup: fn(&IdentityHashes) -> Option<EntryLookup>,
) -> Result<Vec<SimilarEntries<H::Id>>, H::Error> {
    let unmatched = matcher.unmatched();
    let mut groups = Vec::new();
    if unmatched.is_empty() {
        return Ok(groups);
    }
    let mut alike = HashMap::<EntryLookup, Vec<usize>>::new();
    for (index, entry) in matcher.document.iter().enumerate() {
        if let Some(lookup) = lookup(&entry.identity) {
            alike.entry(lookup).or_default().push(index);
        }
    }
    for index in unmatched {
        let Some(lookup) = lookup(&matcher.document[index].identity) else { continue };
        let Some(mut entries) = alike.remove(&lookup) else { continue };
        let mut stored = history.find(lookup, entries.len() + SPARE_CANDIDATES)?;
        stored.retain(|stored| matcher.is_free(stored.id));
        entries.retain(|&index| matcher.is_unmatched(index));
        if !stored.is_empty() {
            groups.push(SimilarEntries { entries, stored });
        }
    }
    Ok(groups)
}

/// For entries with the same title and date.
fn claim_by_a_third_field<Id: Copy + Eq + Hash>(
    matcher: &mut Matcher<Id>,
    group: &SimilarEntries<Id>,
) {
    // Each hash comes with a test for its presence: two absent fields are no match.
    type HashAndPresence = (fn(&IdentityHashes) -> Option<StableHash>, fn(&IdentityHashes) -> bool);
    let closest_first: [HashAndPresence; 5] = [
        (|hashes| hashes.wording, IdentityHashes::has_name),
        (|hashes| Some(hashes.link), IdentityHashes::has_name),
        (|hashes| Some(hashes.content), IdentityHashes::has_content),
        (|hashes| hashes.text, IdentityHashes::has_content),
        (|hashes| hashes.file, IdentityHashes::has_content),
    ];
    for (hash, is_present) in closest_first {
        let mut free = HashMap::<StableHash, Vec<Id>>::new();
        for stored in group.stored.iter().filter(|stored| matcher.is_free(stored.id)) {
            if let Some(hash) = hash(&stored.identity) {
                free.entry(hash).or_default().push(stored.id);
            }
        }
        for &index in &group.entries {
            let hashes = &matcher.document[index].identity;
            if is_present(hashes)
                && matcher.is_unmatched(index)
                && let Some(id) = hash(hashes).and_then(|hash| free.get_mut(&hash)?.pop())
            {
                matcher.claim(index, id);
            }
        }
    }
}

/// For entries with the same wording. Returns those that only a date keeps apart.
fn claim_where_dates_are_unreliable<Id: Copy + Eq + Hash>(
    matcher: &mut Matcher<Id>,
    SimilarEntries { entries, mut stored }: SimilarEntries<Id>,
) -> Vec<Redated<Id>> {
    let mut left = Vec::new();
    for index in entries {
        let new = &matcher.document[index].identity;
        let has_unreliable_date = |old: &StoredEntry<Id>| {
            new.date.is_none()
                || old.identity.date.is_none()
                || new.is_dated_at_fetch && old.identity.is_dated_at_fetch
        };
        match stored.iter().take(SPARE_CANDIDATES).position(has_unreliable_date) {
            Some(place) => matcher.claim(index, stored.swap_remove(place).id),
            // Without content, the date is all that a post of a series has of its own.
            None if new.has_content() => left.push(index),
            None => {}
        }
    }
    let redated = |(index, old): (usize, StoredEntry<Id>)| {
        let new = &matcher.document[index].identity;
        Some(Redated {
            index,
            id: old.id,
            wording: new.wording,
            from: old.identity.date?,
            to: new.date?,
        })
    };
    left.into_iter().zip(stored).filter_map(redated).collect()
}

/// Keeps the entries if their dates moved together, as after a rebuild or a change of time zone.
/// One that moved alone may be a new post with the same words.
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
