use std::convert::Infallible;

use super::Match::{Known, New, Repeat};
use super::*;
use crate::Time;

/// A history in memory, which counts the rows that it hands out.
#[derive(Default)]
struct Stored {
    entries: Vec<Marks>,
    rows_read: usize,
}

impl History for Stored {
    type Id = usize;
    type Error = Infallible;

    fn find(&mut self, probe: Probe, limit: usize) -> Result<Vec<usize>, Infallible> {
        let fits = |marks: &Marks| match probe {
            Probe::Key(key) => marks.key == key,
            Probe::KeyLink(key, link) => marks.path().starts_with(&[key, link]),
            Probe::KeyLinkTitle(key, link, title) => marks.path().starts_with(&[key, link, title]),
            Probe::KeyLinkTitleContent(key, link, title, content) => {
                marks.path() == [key, link, title, content]
            }
            Probe::SameContentAndDate(content, date) => {
                (marks.same_content, marks.same_date) == (Some(content), Some(date))
            }
            Probe::SameContent(mark) => marks.same_content == Some(mark),
            Probe::SameDate(mark) => marks.same_date == Some(mark),
        };
        let ids = (0..self.entries.len()).filter(|&id| fits(&self.entries[id]));
        let found: Vec<_> = ids.take(limit).collect();
        self.rows_read += found.len();
        Ok(found)
    }
}

impl Stored {
    /// Takes in a document of entries written `guid|link|title|day|content`, or `...|content+file`.
    fn check(&mut self, document: &[impl AsRef<str>]) -> Vec<Match<usize>> {
        let document: Vec<_> = document.iter().map(|entry| marks(entry.as_ref())).collect();
        let Ok(matches) = identify(&document, |_| None, self);
        for (marks, matched) in document.into_iter().zip(&matches) {
            match *matched {
                New => self.entries.push(marks),
                Known(id) => self.entries[id] = marks,
                Repeat => {}
            }
        }
        matches
    }
}

fn marks(entry: &str) -> Marks {
    let [guid, link, title, day, content] = entry.split('|').collect::<Vec<_>>()[..] else {
        panic!("{entry}");
    };
    let date = day.parse().ok().map(|day: i64| Time::from_unix_seconds(day * 86_400));
    let (content, file) = content.split_once('+').unwrap_or((content, ""));
    Marks::of(Traits { guid, link, title, date, content, file })
}

fn second_check(first: &[&str], second: &[&str]) -> Vec<Match<usize>> {
    let mut stored = Stored::default();
    assert!(stored.check(first).iter().all(|matched| *matched == New));
    stored.check(second)
}

#[test]
fn an_entry_is_known_by_its_guid_else_its_link_whatever_is_edited() {
    assert_eq!(second_check(&["g|/a|A|1|x"], &["g|/b|B|2|y"]), [Known(0)]);
    assert_eq!(second_check(&["|/a|A|1|x"], &["|/a|B|2|y"]), [Known(0)]);
}

#[test]
fn without_guid_and_link_it_is_known_by_title_date_and_content() {
    let first = ["||A|1|x", "|||1|y"];
    assert_eq!(second_check(&first, &["|||1|y", "||A|1|edited"]), [Known(1), Known(0)]);
    assert_eq!(second_check(&first, &["||B|1|x", "||A|2|z", "|||1|z"]), [New, New, New]);
}

#[test]
fn a_copy_within_a_document_is_dropped() {
    assert_eq!(Stored::default().check(&["g|/a|A|1|x", "g|/a|A|1|x"]), [New, Repeat]);
}

#[test]
fn entries_that_share_a_guid_are_told_apart_by_link_then_title_then_content() {
    let by_link = second_check(&["g|/a|A||x", "g|/b|B||y"], &["g|/c|C||z", "g|/b|Edited||new"]);
    assert_eq!(by_link, [New, Known(1)]);
    let by_title = second_check(&["g|/|A||x", "g|/|B||y"], &["g|/|C||x", "g|/|A||edited"]);
    assert_eq!(by_title, [New, Known(0)]);
    let by_content = second_check(&["g|/|T||x", "g|/|T||y"], &["g|/|T||z", "g|/|T||y"]);
    assert_eq!(by_content, [New, Known(1)]);
}

#[test]
fn namesakes_with_the_same_text_are_told_apart_by_their_files() {
    let first = ["|/|News|2|x+b.mp3", "|/|News|1|x+a.mp3"];
    let second = ["|/|News|3|x+c.mp3", "|/|News|2|x+b.mp3", "|/|News|1|x+a.mp3?signed"];
    assert_eq!(second_check(&first, &second), [New, Known(0), Known(1)]);
    assert_eq!(second_check(&["1|/|News|1|x+a.mp3"], &["2|/|News|2|x+b.mp3"]), [New]);
}

#[test]
fn namesakes_without_content_are_told_apart_by_their_dates() {
    assert_eq!(second_check(&["|/|Tides|1|"], &["|/|Tides|2|", "|/|Tides|1|"]), [New, Known(0)]);
}

#[test]
fn a_key_that_comes_to_be_shared_leaves_the_first_entry_its_identity() {
    assert_eq!(second_check(&["|/|A||x"], &["|/|B||y", "|/|A||edited"]), [New, Known(0)]);
    assert_eq!(second_check(&["|/|A||x"], &["|/|B||y", "|/|C||z"]), [New, New]);
}

#[test]
fn a_key_that_was_shared_no_longer_identifies_alone() {
    assert_eq!(second_check(&["g|/a|A||", "g|/b|B||"], &["g|/c|C||"]), [New]);
}

#[test]
fn a_changed_guid_needs_the_same_link_and_title_and_the_same_date_or_content() {
    for (second, expected) in [
        ("2|/a|A|1|edited", Known(0)),
        ("2|/a|A|2|x", Known(0)),
        ("|/a|A|1|x", Known(0)),
        ("2|/a|A|2|y", New),
        ("2|/a|B|1|x", New),
        ("2|/b|A|1|x", New),
    ] {
        assert_eq!(second_check(&["1|/a|A|1|x"], &[second]), [expected], "{second}");
    }
}

#[test]
fn what_is_absent_is_not_the_same_unless_nothing_else_can_differ() {
    assert_eq!(second_check(&["1|/a|A|1|"], &["2|/a|A|2|"]), [New]);
    assert_eq!(second_check(&["1|/a|A||x"], &["2|/a|A||y"]), [New]);
    assert_eq!(second_check(&["1|/a|A||"], &["2|/a|A||"]), [Known(0)]);
}

#[test]
fn scheme_www_and_tracking_parameters_make_no_new_link() {
    let first = ["|http://example.org/p?id=1|A||"];
    for same in ["https://www.example.org/p?id=1", "http://example.org/p?utm_x=y&id=1&fbclid=z"] {
        assert_eq!(second_check(&first, &[&format!("|{same}|A||")]), [Known(0)], "{same}");
    }
    for other in ["http://example.org/p?id=2", "http://example.org/p?id=1#part"] {
        assert_eq!(second_check(&first, &[&format!("|{other}|A||")]), [New], "{other}");
    }
}

#[test]
fn an_entry_that_is_still_listed_is_not_taken_for_its_lookalike() {
    assert_eq!(second_check(&["1|/a|A|1|x"], &["2|/a|A|2|x", "1|/a|A|1|x"]), [New, Known(0)]);
}

#[test]
fn lookalikes_keep_their_identities_when_all_guids_change() {
    let matches =
        second_check(&["1|/|T|1|x", "2|/|T|2|x"], &["c|/|T|3|x", "b|/|T|2|x", "a|/|T|1|x"]);
    assert_eq!(matches, [New, Known(1), Known(0)]);
}

#[test]
fn guids_that_are_renumbered_do_not_swap_their_entries() {
    let second = ["1|/c|C|3|z", "2|/b|B|2|y", "3|/a|A|1|x"];
    assert_eq!(second_check(&["1|/b|B|2|y", "2|/a|A|1|x"], &second), [New, Known(0), Known(1)]);
}

#[test]
fn a_long_history_is_not_read() {
    let entries = |range: std::ops::Range<u32>| -> Vec<_> {
        range.map(|number| format!("g|/|Status|{number}|{number}")).collect()
    };
    let mut stored = Stored::default();
    stored.check(&entries(0..500));
    stored.rows_read = 0;
    assert_eq!(stored.check(&entries(498..501)), [Known(498), Known(499), New]);
    assert!(stored.rows_read < 20, "{}", stored.rows_read);
}
