use std::convert::Infallible;

use super::Match::{Known, New, Repeat};
use super::*;
use crate::Time;

/// The day on which every document is fetched.
const TODAY: i64 = 99;

/// A history in memory, which counts the rows that it hands out.
#[derive(Default)]
struct Memory {
    entries: Vec<StoredEntry<usize>>,
    rows_read: usize,
}

impl StoredEntries for Memory {
    type Id = usize;
    type Error = Infallible;

    fn find(
        &mut self,
        lookup: EntryLookup,
        limit: usize,
    ) -> Result<Vec<StoredEntry<usize>>, Infallible> {
        let fits = |identity: &IdentityHashes| match lookup {
            EntryLookup::Key(key) => identity.key == key,
            EntryLookup::KeyLink(key, link) => identity.identity().starts_with(&[key, link]),
            EntryLookup::KeyLinkTitle(key, link, title) => {
                identity.identity().starts_with(&[key, link, title])
            }
            EntryLookup::KeyLinkContent(key, link, content) => {
                identity.identity() == [key, link, identity.title, content]
            }
            EntryLookup::KeyLinkTitleContent(key, link, title, content) => {
                identity.identity() == [key, link, title, content]
            }
            EntryLookup::TitleDate(title, date) => {
                identity.title == title && identity.date == Some(date)
            }
            EntryLookup::Wording(hash) => identity.wording == Some(hash),
        };
        let fitting = self.entries.iter().filter(|stored| fits(&stored.identity));
        let found: Vec<_> = fitting.take(limit).copied().collect();
        self.rows_read += found.len();
        Ok(found)
    }
}

impl Memory {
    /// Takes in a document of entries written `guid|link|title|day|text`, or `...|text+file`.
    fn check(&mut self, document: &[impl AsRef<str>]) -> Vec<Match<usize>> {
        let document: Vec<_> = document.iter().map(|entry| listed(entry.as_ref())).collect();
        let Ok(matches) = identify(&document, |_| None, self);
        self.entries.iter_mut().for_each(|stored| stored.was_listed = false);
        for (DocumentEntry { identity, .. }, matched) in document.into_iter().zip(&matches) {
            let stored = |id| StoredEntry { id, identity, was_listed: true, is_foreign: false };
            match *matched {
                New => self.entries.push(stored(self.entries.len())),
                Known(id) => self.entries[id] = stored(id),
                Repeat => {}
            }
        }
        matches
    }
}

fn listed(entry: &str) -> DocumentEntry {
    let [guid, link, title, day, content] = entry.split('|').collect::<Vec<_>>()[..] else {
        panic!("{entry}");
    };
    let time = |day: f64| Time::from_unix_seconds((day * 86_400.0) as i64);
    let (text, file) = content.split_once('+').unwrap_or((content, ""));
    let (date, fetched_at) = (day.parse().ok().map(time), Some(time(TODAY as f64)));
    DocumentEntry {
        identity: IdentityHashes::of(EntryFields {
            guid,
            link,
            title,
            date,
            text,
            file,
            fetched_at,
        }),
        has_guid: !guid.is_empty(),
        story: Some(StableHash::of(&entry[guid.len()..])),
    }
}

fn second_check(first: &[&str], second: &[&str]) -> Vec<Match<usize>> {
    let mut stored = Memory::default();
    assert!(stored.check(first).iter().all(|matched| *matched == New));
    stored.check(second)
}

#[test]
fn an_entry_is_known_by_its_guid_whatever_is_edited() {
    assert_eq!(second_check(&["g|/a|A|1|x"], &["g|/b|B|2|y"]), [Known(0)]);
}

#[test]
fn a_link_alone_identifies_unless_title_date_and_content_have_all_changed() {
    for edited in ["|/a|A|2|y", "|/a|B|1|y", "|/a|B|2|x"] {
        assert_eq!(second_check(&["|/a|A|1|x"], &[edited]), [Known(0)], "{edited}");
    }
    assert_eq!(second_check(&["|/a|A|1|x"], &["|/a|B|2|y"]), [New]);
}

#[test]
fn a_series_under_one_link_can_be_edited_and_never_overwrites_an_earlier_day() {
    let mut stored = Memory::default();
    for (entry, expected) in [
        ("|/|Sun|1|warm", New),
        ("|/|Rian|2|wet", New),
        ("|/|Rain|2|wet", Known(1)),
        ("|/|Rain|2|very wet", Known(1)),
        ("|/|Sun|3|warm", New),
        ("|/|Rain|4|cold", New),
        ("|/|Sun|1|warm", Known(0)),
    ] {
        assert_eq!(stored.check(&[entry]), [expected], "{entry}");
    }
}

#[test]
fn a_guid_from_another_url_needs_more_that_is_the_same_to_bear_it_out() {
    for (first, second, expected) in [
        ("1|/a|A|1|x", "1|/b|B|1|y", New),
        ("1|/a|A|1|x", "1|/b|A|2|y", Known(0)),
        ("1|/a|A|1|x", "1|/a|B|1|y", Known(0)),
        ("1|/a|A|1|x", "1|/b|B|2|x", Known(0)),
        ("1|/a||1|x", "1|/b||2|y", New),
        ("1||||x", "1||||y", New),
        ("1||A||", "1||B||", New),
        ("1|||1|", "1|||1|", Known(0)),
    ] {
        let mut stored = Memory::default();
        stored.check(&[first]);
        stored.entries[0].is_foreign = true;
        assert_eq!(stored.check(&[second]), [expected], "{second}");
    }
}

#[test]
fn of_two_that_differ_only_in_their_guid_the_known_one_stands_for_both() {
    let mut stored = Memory::default();
    assert_eq!(stored.check(&["1|/a|A|1|x", "4|/a|A|1|x"]), [New, Repeat]);
    assert_eq!(stored.check(&["4|/a|B|1|y", "1|/a|B|1|y"]), [Repeat, Known(0)]);
    assert_eq!(stored.check(&["4|/a|B|1|y"]), [Known(0)]);
}

#[test]
fn without_guid_and_link_it_is_known_by_title_date_and_content() {
    let first = ["||A|1|x", "|||1|y"];
    assert_eq!(second_check(&first, &["|||1|y", "||A|1|edited"]), [Known(1), Known(0)]);
    assert_eq!(second_check(&first, &["||B|1|x", "||A|2|z", "|||1|z"]), [New, New, New]);
}

#[test]
fn a_copy_within_a_document_is_dropped() {
    assert_eq!(Memory::default().check(&["g|/a|A|1|x", "g|/a|A|1|x"]), [New, Repeat]);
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
fn a_changed_guid_needs_the_same_title_and_two_of_link_date_and_content() {
    for (second, expected) in [
        ("2|/a|A|1|edited", Known(0)),
        ("2|/a|A||x", Known(0)),
        ("2|/b|A|1|x", Known(0)),
        ("|/a|A|1|x", Known(0)),
        ("2|/a|A|2|y", New),
        ("2|/a|B|1|x", New),
        ("2|/b|A|1|y", New),
        ("2|/b|A||x", New),
    ] {
        assert_eq!(second_check(&["1|/a|A|1|x"], &[second]), [expected], "{second}");
    }
}

#[test]
fn an_enclosure_identifies_whatever_its_query() {
    assert_eq!(second_check(&["1|/a|A|1|x+a.mp3?t=1"], &["2|/b|A|1|y+a.mp3?t=2"]), [Known(0)]);
    assert_eq!(second_check(&["||A||+a.mp3?t=1"], &["||A||+a.mp3?t=2"]), [Known(0)]);
}

#[test]
fn a_new_query_beside_a_new_guid_or_date_is_another_file() {
    let shows =
        |day: u8| ["A", "B"].map(|show| format!("{show}{day}|/|{show}|{day}|x+get?{show}{day}"));
    let mut stored = Memory::default();
    stored.check(&shows(1));
    assert_eq!(stored.check(&shows(2)), [New, New]);
    assert_eq!(second_check(&["1|/|A||x+get?id=1"], &["2|/|A||x+get?id=2"]), [New]);
    assert_eq!(second_check(&["|/|Monday|1|x+get?id=1"], &["|/|Tuesday|2|x+get?id=2"]), [New]);
}

#[test]
fn a_change_of_domain_may_rewrite_the_content_too() {
    for content in ["<img src=SITE/1.png>", "+SITE/1.mp3"] {
        let at = |site| format!("SITE/1|SITE/1|A|1|{content}").replace("SITE", site);
        assert_eq!(
            second_check(&[&at("http://a.example")], &[&at("https://b.example")]),
            [Known(0)]
        );
    }
}

#[test]
fn the_same_words_with_a_date_of_their_own_are_a_new_post() {
    assert_eq!(second_check(&["1|/|A|1|x"], &["2|/|A|2|x"]), [New]);
    assert_eq!(second_check(&["1|/|A|1|x"], &["2|/|A|99|x"]), [New]);
    assert_eq!(second_check(&["1|/|A|1|x", "2|/|B|2|y"], &["3|/|A|5|x", "4|/|B|8|y"]), [New, New]);
    let series = |days: [u8; 3]| days.map(|day| format!("{day}|/|A|{day}|x"));
    let mut stored = Memory::default();
    stored.check(&series([1, 2, 3]));
    assert_eq!(stored.check(&series([4, 5, 6])), [New, New, New]);
}

#[test]
fn the_time_of_the_fetch_says_nothing_and_nor_do_dates_that_moved_together() {
    assert_eq!(second_check(&["1|/a|A|98.9999|x"], &["2|/a|A|99|x"]), [Known(0)]);
    let first = ["1|/a|A|1|x", "2|/b|B|2|y", "3|/c|C|3|z"];
    for second in [
        &["4|/a|A|7|x", "5|/b|B|7|y"][..],
        &["4|/a|A|1.25|x", "5|/b|B|2.25|y"],
        &["4|/a|A|9|x", "5|/b|B|7|y", "6|/c|C|12|z"],
    ] {
        assert_eq!(second_check(&first, second), (0..second.len()).map(Known).collect::<Vec<_>>());
    }
}

#[test]
fn what_is_absent_is_not_the_same_unless_nothing_else_can_differ() {
    assert_eq!(second_check(&["1|/a|A|1|"], &["2|/a|A|2|"]), [New]);
    assert_eq!(second_check(&["1|/a|A||x"], &["2|/a|A||y"]), [New]);
    assert_eq!(second_check(&["1|/a|A|1|"], &["2|/b|A|1|"]), [New]);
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
    let mut stored = Memory::default();
    stored.check(&entries(0..500));
    stored.rows_read = 0;
    assert_eq!(stored.check(&entries(498..501)), [Known(498), Known(499), New]);
    assert!(stored.rows_read < 40, "{}", stored.rows_read);
}
