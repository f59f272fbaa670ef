//! Finds the entries whose key is known.

use std::collections::HashMap;

use super::history::{History, Stored};
use super::marks::{Marks, Probe};
use super::matcher::{Listed, Matcher};

/// Returns, without claiming them, the matches whose key came with another link before.
pub(super) fn claim<H: History>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
) -> Result<Vec<(usize, H::Id)>, H::Error> {
    let by_key = |marks: &Marks| Probe::Key(marks.key);
    let sharing = count_by(matcher, by_key);
    let (mut relinked, mut ambiguous) = (Vec::new(), Vec::new());
    for index in matcher.open() {
        let entry = &matcher.document[index];
        let probe = by_key(&entry.marks);
        match history.find(probe, 2)?[..] {
            [] => {}
            [stored] if sharing[&probe] == 1 => {
                if !is_edit_of(entry, &stored) {
                    continue;
                }
                if stored.marks.link == entry.marks.link {
                    matcher.claim(index, stored.id);
                } else {
                    relinked.push((index, stored.id));
                }
            }
            _ => ambiguous.push(index),
        }
    }
    // The closest matches go first, so that an edited entry cannot take an unchanged one's place.
    let probes: [fn(&Marks) -> Probe; 4] = [
        |marks| Probe::KeyLinkTitleContent(marks.key, marks.link, marks.title, marks.content),
        |marks| Probe::KeyLinkTitle(marks.key, marks.link, marks.title),
        |marks| Probe::KeyLink(marks.key, marks.link),
        |marks| Probe::KeyLinkContent(marks.key, marks.link, marks.content),
    ];
    for probe in probes {
        claim_where_unique(matcher, history, &ambiguous, probe)?;
        ambiguous.retain(|&index| matcher.is_open(index));
    }
    Ok(relinked)
}

/// Matches each entry for which the probe fits just it and one stored entry.
fn claim_where_unique<H: History>(
    matcher: &mut Matcher<H::Id>,
    history: &mut H,
    entries: &[usize],
    probe: fn(&Marks) -> Probe,
) -> Result<(), H::Error> {
    if entries.is_empty() {
        return Ok(());
    }
    let sharing = count_by(matcher, probe);
    for &index in entries {
        let entry = &matcher.document[index];
        let probe = probe(&entry.marks);
        if sharing[&probe] > 1 {
            continue;
        }
        let [stored] = history.find(probe, 2)?[..] else { continue };
        let has_same_date = entry.marks.date == stored.marks.date;
        let is_close_enough = match probe {
            Probe::KeyLinkContent(..) => has_same_date && entry.marks.date.is_some(),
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
fn is_edit_of<Id>(entry: &Listed, stored: &Stored<Id>) -> bool {
    let (new, old) = (&entry.marks, &stored.marks);
    let (has_same_title, has_same_date) = (new.title == old.title, new.date == old.date);
    if !stored.is_foreign {
        return entry.has_guid || has_same_title || has_same_date || new.content == old.content;
    }
    new.path() == old.path()
        || new.has_title() && has_same_title
        || new.has_link() && new.link == old.link && has_same_date
        || (new.has_content() || old.has_content()) && new.has_content_of(old)
}

/// How many of the document's entries each probe fits.
fn count_by<Id: Copy + Eq + std::hash::Hash>(
    matcher: &Matcher<Id>,
    probe: fn(&Marks) -> Probe,
) -> HashMap<Probe, usize> {
    let mut counts = HashMap::new();
    for marks in matcher.distinct() {
        *counts.entry(probe(marks)).or_default() += 1;
    }
    counts
}
