//! Which entries of a feed are new.
//!
//! An entry is known by its *key*: its guid, else its link, else its title, date and content.
//! Entries that share a key are told apart by link, then title, then content. An entry whose key
//! is unknown may still be a stored one under another guid or another spelling of its link.
//!
//! Each entry costs a bounded number of look-ups, however long the feed's history is.

mod marks;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

pub use marks::{Mark, Marks, Probe, Traits};

/// The stored entries of one feed.
pub trait History {
    type Id: Copy + Eq + Hash;
    type Error;

    /// At most `limit` entries that fit the probe.
    fn find(&mut self, probe: Probe, limit: usize) -> Result<Vec<Self::Id>, Self::Error>;
}

/// What an entry of a document turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match<Id> {
    New,
    Known(Id),
    /// A copy of an earlier entry of the same document.
    Repeat,
}

/// Matches a document's entries with the stored ones, none of those twice.
///
/// `recall` gives the stored entry that the entry at an index is already known to be, which saves
/// its look-ups.
pub fn identify<H: History>(
    document: &[Marks],
    mut recall: impl FnMut(usize) -> Option<H::Id>,
    history: &mut H,
) -> Result<Vec<Match<H::Id>>, H::Error> {
    let mut matcher = Matcher::new(document, history);
    for index in matcher.open() {
        if let Some(id) = recall(index) {
            matcher.claim(index, id);
        }
    }
    let relinked = matcher.match_by_key()?;
    matcher.match_by_likeness()?;
    // These come last: a publisher who renumbers the guids hands old ones to other entries.
    for (index, id) in relinked {
        if matcher.matches[index] == Match::New {
            matcher.claim(index, id);
        }
    }
    Ok(matcher.matches)
}

struct Matcher<'a, H: History> {
    document: &'a [Marks],
    history: &'a mut H,
    matches: Vec<Match<H::Id>>,
    claimed: HashSet<H::Id>,
    /// How many of the document's entries have each key.
    sharing: HashMap<Mark, usize>,
}

impl<'a, H: History> Matcher<'a, H> {
    fn new(document: &'a [Marks], history: &'a mut H) -> Self {
        let mut seen = HashSet::with_capacity(document.len());
        let mut sharing = HashMap::with_capacity(document.len());
        let sort = |marks: &Marks| {
            if !seen.insert(marks.path()) {
                return Match::Repeat;
            }
            *sharing.entry(marks.key).or_default() += 1;
            Match::New
        };
        let matches = document.iter().map(sort).collect();
        Self { document, history, matches, claimed: HashSet::new(), sharing }
    }

    /// The entries that are not matched so far.
    fn open(&self) -> Vec<usize> {
        (0..self.matches.len()).filter(|&index| self.matches[index] == Match::New).collect()
    }

    fn claim(&mut self, index: usize, id: H::Id) -> bool {
        let free = self.claimed.insert(id);
        if free {
            self.matches[index] = Match::Known(id);
        }
        free
    }

    /// Returns, without claiming them, the matches whose key came with another link before.
    fn match_by_key(&mut self) -> Result<Vec<(usize, H::Id)>, H::Error> {
        let (mut relinked, mut ambiguous) = (Vec::new(), Vec::new());
        for index in self.open() {
            let marks = &self.document[index];
            match self.history.find(Probe::Key(marks.key), 2)?[..] {
                [] => {}
                [id] if self.sharing[&marks.key] == 1 => {
                    if self.history.find(Probe::KeyLink(marks.key, marks.link), 1)?.is_empty() {
                        relinked.push((index, id));
                    } else {
                        self.claim(index, id);
                    }
                }
                _ => ambiguous.push(index),
            }
        }
        // The closest matches go first, so that an edited entry cannot take an unchanged one's place.
        let probes: [fn(&Marks) -> Probe; 3] = [
            |marks| Probe::KeyLinkTitleContent(marks.key, marks.link, marks.title, marks.content),
            |marks| Probe::KeyLinkTitle(marks.key, marks.link, marks.title),
            |marks| Probe::KeyLink(marks.key, marks.link),
        ];
        for probe in probes {
            ambiguous = self.match_where_unique(ambiguous, probe)?;
        }
        Ok(relinked)
    }

    /// Matches each entry for which the probe fits just it and one stored entry; returns the rest.
    fn match_where_unique(
        &mut self,
        entries: Vec<usize>,
        probe: fn(&Marks) -> Probe,
    ) -> Result<Vec<usize>, H::Error> {
        if entries.is_empty() {
            return Ok(entries);
        }
        let mut fitting = HashMap::<Probe, usize>::new();
        for (marks, matched) in self.document.iter().zip(&self.matches) {
            *fitting.entry(probe(marks)).or_default() += usize::from(*matched != Match::Repeat);
        }
        let mut rest = Vec::new();
        for index in entries {
            let probe = probe(&self.document[index]);
            let found = if fitting[&probe] == 1 { self.history.find(probe, 2)? } else { vec![] };
            if !matches!(found[..], [id] if self.claim(index, id)) {
                rest.push(index);
            }
        }
        Ok(rest)
    }

    /// Finds the entries whose guid, or the spelling of whose link, has changed.
    fn match_by_likeness(&mut self) -> Result<(), H::Error> {
        if self.open().is_empty() {
            return Ok(());
        }
        let probes: [fn(&Marks) -> Option<Probe>; 3] = [
            |marks| Some(Probe::SameContentAndDate(marks.same_content?, marks.same_date?)),
            |marks| marks.same_content.map(Probe::SameContent),
            |marks| marks.same_date.map(Probe::SameDate),
        ];
        probes.into_iter().try_for_each(|probe| self.match_any_free(probe))
    }

    /// Matches each open entry with any stored one that fits its probe and is not taken.
    fn match_any_free(&mut self, probe: fn(&Marks) -> Option<Probe>) -> Result<(), H::Error> {
        // Entries with one probe share one look-up, with room for those that are taken.
        let mut alike = HashMap::<Probe, Vec<usize>>::new();
        for (index, marks) in self.document.iter().enumerate() {
            if let Some(probe) = probe(marks) {
                alike.entry(probe).or_default().push(index);
            }
        }
        for index in self.open() {
            let Some((probe, mut group)) =
                probe(&self.document[index]).and_then(|probe| alike.remove_entry(&probe))
            else {
                continue;
            };
            let mut found = self.history.find(probe, group.len())?;
            found.retain(|id| !self.claimed.contains(id));
            group.retain(|&index| self.matches[index] == Match::New);
            for (index, id) in group.into_iter().zip(found) {
                self.claim(index, id);
            }
        }
        Ok(())
    }
}
