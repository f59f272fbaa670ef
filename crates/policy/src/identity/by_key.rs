//! Finds the entries whose key is known.

use itertools::Itertools;

use super::hashes::{EntryLookup, IdentityHashes};
use super::matcher::{DocumentEntry, Matcher, StoredEntries, StoredEntry};

/// Returns, without claiming them, the matches whose key came with another link before.
pub(super) fn claim<H: StoredEntries>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
) -> Result<Vec<(usize, H::Id)>, H::Error> {
    let by_key = |hashes: &IdentityHashes| EntryLookup::Key(hashes.key);
    let sharing = matcher.distinct().map(by_key).counts();
    let mut relinked = Vec::new();
    let mut ambiguous = Vec::new();
    for index in matcher.unmatched() {
        let entry = &matcher.document[index];
        let lookup = by_key(&entry.identity);
        match history.find(lookup, 2)?[..] {
            [] => {}
            [stored] if sharing[&lookup] == 1 => {
                if !is_edit_of(entry, &stored) {
                    continue;
                }
                if stored.identity.link == entry.identity.link {
                    matcher.claim(index, stored.id);
                } else {
                    relinked.push((index, stored.id));
                }
            }
            _ => ambiguous.push(index),
        }
    }
    // The closest matches go first, so that an edited entry cannot take an unchanged one's place.
    let lookups: [fn(&IdentityHashes) -> EntryLookup; 4] = [
        |hashes| {
            EntryLookup::KeyLinkTitleContent(hashes.key, hashes.link, hashes.title, hashes.content)
        },
        |hashes| EntryLookup::KeyLinkTitle(hashes.key, hashes.link, hashes.title),
        |hashes| EntryLookup::KeyLink(hashes.key, hashes.link),
        |hashes| EntryLookup::KeyLinkContent(hashes.key, hashes.link, hashes.content),
    ];
    for lookup in lookups {
        claim_where_unique(matcher, history, &ambiguous, lookup)?;
        ambiguous.retain(|&index| matcher.is_unmatched(index));
    }
    Ok(relinked)
}

/// Matches each entry for which the lookup fits just it and one stored entry.
fn claim_where_unique<H: StoredEntries>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
    entries: &[usize],
    lookup: fn(&IdentityHashes) -> EntryLookup,
) -> Result<(), H::Error> {
    if entries.is_empty() {
        return Ok(());
    }
    let sharing = matcher.distinct().map(lookup).counts();
    for &index in entries {
        let entry = &matcher.document[index];
        let lookup = lookup(&entry.identity);
        if sharing[&lookup] > 1 {
            continue;
        }
        let [stored] = history.find(lookup, 2)?[..] else { continue };
        let has_same_date = entry.identity.date == stored.identity.date;
        let is_close_enough = match lookup {
            EntryLookup::KeyLinkContent(..) => has_same_date && entry.identity.date.is_some(),
            // A fixed link's titles come round again, so an old entry must have the date too.
            _ => entry.has_guid || stored.was_listed || has_same_date,
        };
        if is_close_enough && is_edit_of(entry, &stored) {
            matcher.claim(index, stored.id);
        }
    }
    Ok(())
}

/// Whether two entries with one key are one post. Only a guid of the same URL proves it alone.
fn is_edit_of<Id>(entry: &DocumentEntry, stored: &StoredEntry<Id>) -> bool {
    let new = &entry.identity;
    let old = &stored.identity;
    let has_same_title = new.title == old.title;
    let has_same_date = new.date == old.date;
    if !stored.is_foreign {
        return entry.has_guid || has_same_title || has_same_date || new.content == old.content;
    }
    new.identity() == old.identity()
        || new.has_title() && has_same_title
        || new.has_link() && new.link == old.link && has_same_date
        || (new.has_content() || old.has_content()) && new.has_content_of(old)
}
