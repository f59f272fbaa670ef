//! Finding the stored entries that those of a document may be.
//!
//! Matching asks one question after another. SQLite answers each at once. On PostgreSQL each would
//! cost a round trip, so the matching is rehearsed: its questions are noted, answered together, and
//! it is run again. That takes two queries, since few questions depend on an earlier answer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;

use itertools::Itertools;
use mannerly_policy::identity::{EntryLookup, StoredEntries, StoredEntry};

use super::EntryId;
use super::delivery::{NEVER, stands};
use super::hashes::{COLUMNS, EntryHashes};
use crate::feeds::FeedId;
use crate::sql::{Dialect, Rows, from_row, params};
use crate::{Error, Result, Tx};

/// It bounds the memory that a query takes.
const QUESTIONS_PER_QUERY: usize = 20_000;

/// What is stored of an entry, to tell whether it has changed.
#[derive(Clone, Copy)]
pub struct StoredVersion {
    pub hashes: EntryHashes,
    pub is_withheld: bool,
    pub is_withdrawn: bool,
}

from_row!(StoredVersion: hashes, is_withheld, is_withdrawn);

/// The entries that have been looked up, in any number of feeds.
pub struct Candidates<'a> {
    tx: &'a Tx<'a>,
    found: HashMap<EntryId, StoredVersion>,
    answers: HashMap<Question, Vec<EntryId>>,
    unanswered: Vec<Question>,
}

impl<'a> Candidates<'a> {
    pub fn new(tx: &'a Tx<'a>) -> Self {
        Self { tx, found: HashMap::new(), answers: HashMap::new(), unanswered: Vec::new() }
    }

    /// Runs `matching` until all that it has asked was answered truly.
    pub fn settle<T>(&mut self, matching: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            let matches = matching(self)?;
            if !self.answer_all()? {
                return Ok(matches);
            }
        }
    }

    /// For the feed's own documents, of which the last had the `listed` entries.
    pub fn own<'b>(
        &'b mut self,
        feed: FeedId,
        listed: &'b HashSet<EntryId>,
    ) -> FeedHistory<'a, 'b> {
        FeedHistory { candidates: self, feed, listed: Some(listed) }
    }

    /// For the entries of another feed.
    pub fn foreign(&mut self, feed: FeedId) -> FeedHistory<'a, '_> {
        FeedHistory { candidates: self, feed, listed: None }
    }

    /// Of an entry that a look-up has found.
    pub fn version(&self, id: EntryId) -> Result<StoredVersion> {
        let found = self.found.get(&id).copied();
        found.ok_or_else(|| Error::Other(format!("no look-up has found entry {id}")))
    }

    fn ask(&mut self, question: Question) -> Result<Vec<EntryId>> {
        if self.tx.dialect() == Dialect::Sqlite {
            return self.ask_now(question);
        }
        let answer = self.answers.entry(question).or_insert_with(|| {
            self.unanswered.push(question);
            Vec::new()
        });
        Ok(answer.clone())
    }

    fn ask_now(&mut self, Question { feed, lookup, limit }: Question) -> Result<Vec<EntryId>> {
        let (condition, [a, b, c, d]) = terms(lookup);
        let sql = select(condition, ["?1", "?2", "?3", "?4", "?5", "?6"]);
        let values = params![feed, limit, a, b, c, d];
        let mut ids = Vec::new();
        self.tx.each(&sql, &values[..2 + condition.columns.len()], |(id, version)| {
            self.found.insert(id, version);
            ids.push(id);
        })?;
        Ok(ids)
    }

    /// Says whether it found any entry. Till now the answer to each question was that there is none.
    fn answer_all(&mut self) -> Result<bool> {
        let mut has_found = false;
        for questions in mem::take(&mut self.unanswered).chunks(QUESTIONS_PER_QUERY) {
            for (number, id, version) in query_all(self.tx, questions)? {
                self.found.insert(id, version);
                self.answers.entry(questions[number]).or_default().push(id);
                has_found = true;
            }
        }
        Ok(has_found)
    }
}

/// The entries that one feed has ever had. Use it within [`Candidates::settle`].
pub struct FeedHistory<'a, 'b> {
    candidates: &'b mut Candidates<'a>,
    feed: FeedId,
    /// Those of the last document. `None` when the entries of another feed are looked up.
    listed: Option<&'b HashSet<EntryId>>,
}

impl StoredEntries for FeedHistory<'_, '_> {
    type Id = EntryId;
    type Error = Error;

    fn find(&mut self, lookup: EntryLookup, limit: usize) -> Result<Vec<StoredEntry<EntryId>>> {
        let ids = self.candidates.ask(Question { feed: self.feed, lookup, limit })?;
        let stored = |id| {
            let StoredVersion { hashes, is_withheld, .. } = self.candidates.version(id)?;
            Ok(StoredEntry {
                id,
                identity: hashes.identity,
                was_listed: self.listed.is_some_and(|listed| listed.contains(&id)),
                is_foreign: is_withheld || self.listed.is_none(),
            })
        };
        ids.into_iter().map(stored).collect()
    }
}

/// The history of a feed that has never had an entry. It spares a first fetch all look-ups.
pub struct NoHistory;

impl StoredEntries for NoHistory {
    type Id = EntryId;
    type Error = Error;

    fn find(&mut self, _: EntryLookup, _: usize) -> Result<Vec<StoredEntry<EntryId>>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    feed: FeedId,
    lookup: EntryLookup,
    limit: usize,
}

/// One kind of look-up, in SQL.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LookupCondition {
    kind: u16,
    columns: &'static [&'static str],
    order: &'static str,
}

/// The condition, and the values of its columns.
fn terms(lookup: EntryLookup) -> (LookupCondition, [i64; 4]) {
    let on = |kind, columns| LookupCondition { kind, columns, order: "" };
    match lookup {
        EntryLookup::Key(key) => (on(0, &["key_mark"]), [key.0, 0, 0, 0]),
        EntryLookup::KeyLink(key, link) => {
            (on(1, &["key_mark", "link_mark"]), [key.0, link.0, 0, 0])
        }
        EntryLookup::KeyLinkTitle(key, link, title) => {
            (on(2, &["key_mark", "link_mark", "title_mark"]), [key.0, link.0, title.0, 0])
        }
        EntryLookup::KeyLinkContent(key, link, content) => {
            (on(3, &["key_mark", "link_mark", "content_mark"]), [key.0, link.0, content.0, 0])
        }
        EntryLookup::KeyLinkTitleContent(key, link, title, content) => (
            on(4, &["key_mark", "link_mark", "title_mark", "content_mark"]),
            [key.0, link.0, title.0, content.0],
        ),
        EntryLookup::TitleDate(title, date) => {
            (on(5, &["title_mark", "dated_at"]), [title.0, date.unix_micros(), 0, 0])
        }
        EntryLookup::Wording(wording) => (
            LookupCondition { order: "ORDER BY id DESC", ..on(6, &["wording_mark"]) },
            [wording.0, 0, 0, 0],
        ),
    }
}

fn select(condition: LookupCondition, [feed, limit, values @ ..]: [&str; 6]) -> String {
    let pairs = condition.columns.iter().zip(values);
    let tests =
        pairs.format_with(" AND ", |(column, value), f| f(&format_args!("{column} = {value}")));
    format!(
        "SELECT id, {COLUMNS}, revision, details_mark, digest,
             (SELECT count(*) FROM withheld_entries WHERE entry_id = id AND listed_at IS NULL),
             CASE WHEN {} THEN 0 ELSE 1 END
         FROM entry_marks WHERE feed_id = {feed} AND {tests} {} LIMIT {limit}",
        stands("id", NEVER),
        condition.order
    )
}

/// For PostgreSQL. Each entry comes with the index of its question.
fn query_all(tx: &Tx, questions: &[Question]) -> Result<Vec<(usize, EntryId, StoredVersion)>> {
    let (mut rows, mut conditions) = (Rows::default(), BTreeSet::new());
    for (number, question) in questions.iter().enumerate() {
        let (condition, [a, b, c, d]) = terms(question.lookup);
        rows.push(params![number, condition.kind, question.feed, question.limit, a, b, c, d]);
        conditions.insert(condition);
    }
    let mut branches = conditions.into_iter().map(|condition| {
        let select = select(condition, ["feed", "most", "a", "b", "c", "d"]);
        format!("SELECT * FROM ({select}) AS fitting WHERE kind = {}", condition.kind)
    });
    let sql = format!(
        "SELECT number, found.* FROM batch CROSS JOIN LATERAL ({}) AS found",
        branches.join(" UNION ALL ")
    );
    tx.all_for_rows("number, kind, feed, most, a, b, c, d", &sql, rows)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use mannerly_policy::identity::{DocumentEntry, IdentityHashes, Match, StableHash, identify};

    use super::*;
    use crate::entries::hashes::HashWrites;
    use crate::testing::TestDatabase;

    fn identity(number: i64) -> IdentityHashes {
        let hash = |field: &str| StableHash::of(format!("{field} {number}"));
        IdentityHashes {
            key: hash("key"),
            link: hash("link"),
            title: hash("title"),
            content: hash("content"),
            text: Some(hash("text")),
            file: Some(hash("file")),
            wording: Some(hash("wording")),
            date: None,
            is_dated_at_fetch: false,
        }
    }

    /// Matches a document of which every second entry is stored.
    fn rounds_to_match(tx: &Tx, feed: FeedId, numbers: Vec<i64>) -> Result<u32> {
        let (mut writes, mut document, mut expected) = (HashWrites::default(), vec![], vec![]);
        for number in numbers {
            let (identity, revision, digest) = (identity(number), StableHash(1), StableHash(2));
            document.push(DocumentEntry { identity, has_guid: true, story: None });
            if number % 2 == 0 {
                let hashes = EntryHashes { identity, revision, details: None, digest };
                writes.insert(EntryId(number), feed, &hashes, None);
                expected.push(Match::Known(EntryId(number)));
            } else {
                expected.push(Match::New);
            }
        }
        writes.write(tx)?;

        let (rounds, listed) = (Cell::new(0), HashSet::new());
        let matches = Candidates::new(tx).settle(|candidates| {
            rounds.set(rounds.get() + 1);
            identify(&document, |_| None, &mut candidates.own(feed, &listed))
        })?;
        assert_eq!(matches, expected);
        Ok(rounds.get())
    }

    #[tokio::test]
    async fn a_long_document_takes_no_more_rounds_of_questions_than_a_short_one() {
        let database = TestDatabase::new().await;
        let rounds = database.write(|tx| {
            let short = rounds_to_match(tx, FeedId(1), (1..=4).collect())?;
            Ok((short, rounds_to_match(tx, FeedId(2), (5..=5000).collect())?))
        });
        let (short, long) = rounds.await.unwrap();
        assert!(long == short && long <= 3, "{short} and {long}");
    }
}
