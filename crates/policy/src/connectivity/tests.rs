use super::NetworkVerdict::{Down, Up};
use super::*;
use crate::HOUR;

fn at(seconds: u32) -> Time {
    Time::UNIX_EPOCH + seconds * SECOND
}

fn site(number: usize) -> Site {
    format!("site{number}.example").parse().unwrap()
}

fn sites(count: usize) -> Vec<Site> {
    (0..count).map(site).collect()
}

fn judge(link: &Connectivity, number: usize, started: u32, ended: u32) -> Option<NetworkVerdict> {
    link.judge(NetworkFailure { site: &site(number), started: at(started), ended: at(ended) })
}

/// A test, caused by the first of so many healthy sites, at which none answers.
fn test_in_silence(link: &mut Connectivity, healthy: usize, now: Time) -> Option<OutageChange> {
    for witness in link.choose_witnesses(sites(healthy), now) {
        link.on_silence(&witness);
    }
    link.on_tested(&site(0), now, now)
}

fn down(healthy: usize) -> Connectivity {
    let mut link = Connectivity::default();
    link.on_silence(&site(0));
    assert_eq!(test_in_silence(&mut link, healthy, at(10)), Some(OutageChange::Began));
    link
}

#[test]
fn only_an_answer_after_a_failure_blames_its_site() {
    let mut link = Connectivity::default();
    link.on_answer(&site(1), at(9));
    assert_eq!(judge(&link, 0, 5, 10), None);
    link.on_answer(&site(1), at(11));
    assert_eq!(judge(&link, 0, 5, 10), Some(Up));
}

#[test]
fn the_first_failure_of_an_outage_is_excused() {
    assert_eq!(judge(&down(30), 0, 5, 9), Some(Down { since: at(10) }));
}

#[test]
fn two_sites_are_too_few_for_an_outage_and_need_no_witness() {
    let mut link = Connectivity::default();
    link.on_silence(&site(0));
    assert_eq!(link.choose_witnesses(sites(2), at(10)), []);
    assert_eq!(test_in_silence(&mut link, 2, at(10)), None);
    assert_eq!(judge(&link, 1, 5, 9), Some(Up));
}

#[test]
fn an_answer_during_a_test_outweighs_its_silent_witnesses() {
    let mut link = Connectivity::default();
    link.on_answer(&site(9), at(11));
    sites(5).iter().for_each(|site| link.on_silence(site));
    assert_eq!(link.on_tested(&site(0), at(10), at(40)), None);
}

#[test]
fn a_site_that_was_blamed_needs_no_test_for_a_while_or_until_it_answers() {
    let mut link = Connectivity::default();
    link.on_answer(&site(1), at(10));
    link.on_tested(&site(0), at(10), at(10));
    assert_eq!([judge(&link, 0, 20, 20), judge(&link, 2, 20, 20)], [Some(Up), None]);
    assert_eq!(judge(&link, 0, 400, 400), None);
    link.on_answer(&site(0), at(15));
    assert_eq!(judge(&link, 0, 20, 20), None);
}

#[test]
fn an_outage_is_tested_once_a_minute_by_changing_witnesses() {
    let link = down(30);
    assert_eq!(
        [link.current(HOUR, at(69)), link.current(HOUR, at(70))],
        [Some(Down { since: at(10) }), None]
    );
    let drawn: Vec<_> = (0..20).flat_map(|now| link.choose_witnesses(sites(30), at(now))).collect();
    assert!(drawn.len() == 20 && HashSet::<_>::from_iter(drawn).len() > 10);
}

#[test]
fn a_request_from_before_the_end_of_an_outage_is_excused_and_no_later_one() {
    let mut link = down(30);
    assert_eq!(link.on_answer(&site(1), at(100)), Some(OutageChange::Ended { since: at(10) }));
    link.on_answer(&site(1), at(140));
    assert!(matches!(judge(&link, 0, 99, 129), Some(Down { .. })));
    assert_eq!(judge(&link, 0, 101, 131), Some(Up));
}

#[test]
fn the_silence_of_a_few_sites_is_an_outage_for_two_days_and_that_of_many_for_good() {
    let (mut few, mut many) = (down(4), down(5));
    assert_eq!(test_in_silence(&mut few, 4, at(0) + 47 * HOUR), None);
    assert_eq!(test_in_silence(&mut few, 4, at(0) + 49 * HOUR), Some(OutageChange::GivenUp));
    assert_eq!(few.current(HOUR, at(0) + 49 * HOUR), Some(Up));
    assert_eq!(test_in_silence(&mut many, 5, at(0) + 90 * DAY), None);
}

#[test]
fn a_new_process_tests_an_outage_that_it_recalls_or_knows_that_it_is_over() {
    let (since, wait) = (at(10), NetworkWait { outage_since: at(10), put_off_at: at(50) });
    let mut link = Connectivity::default();
    assert_eq!((link.recall(wait), link.current(HOUR, at(99))), (None, None));
    assert_eq!(test_in_silence(&mut link, 30, at(99)), Some(OutageChange::GoesOn { since }));

    let mut link = Connectivity::default();
    link.on_answer(&site(0), at(99));
    assert_eq!([link.recall(wait), link.recall(wait)], [Some(OutageChange::Ended { since }), None]);
}

#[test]
fn waits_that_begin_together_end_over_a_few_minutes() {
    let wait = NetworkWait { outage_since: at(0), put_off_at: at(0) };
    let minutes: HashSet<_> =
        (0..50).map(|seed| wait.end(seed, HOUR).unix_seconds() / 60).collect();
    assert_eq!(minutes, HashSet::from([1, 2, 3, 4]));
}

#[test]
fn a_feed_with_a_short_interval_waits_no_longer_for_its_check_or_for_a_test() {
    let wait = NetworkWait { outage_since: at(0), put_off_at: at(0) };
    assert!((0..50).all(|seed| wait.end(seed, 10 * SECOND) <= at(10)));
    assert_eq!(down(30).current(10 * SECOND, at(20)), None);
}
