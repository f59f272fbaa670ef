use super::*;
use crate::crawl::{Bounds, Counts, CrawlScope, ScopeRules, UrlKey};

fn seen(status: PageStatus) -> PageSnapshot {
    PageSnapshot { status, http_status: None, title: None, redirects_to: None }
}

fn redirect(status: PageStatus, code: u16, to: &str) -> PageSnapshot {
    PageSnapshot { http_status: Some(code), redirects_to: Some(to.into()), ..seen(status) }
}

#[test]
fn each_pair_of_statuses_has_its_change() {
    // Rows are the older status and columns the newer, in their own order; the last is no row.
    let unfetched = "reached reached reached reached . . . . . .";
    let table = [
        ". changed gone broken ? ? ? ? ? unlinked",
        "changed . gone broken ? ? ? ? ? unlinked",
        "fixed fixed . changed ? ? ? ? ? unlinked",
        "fixed fixed changed . ? ? ? ? ? unlinked",
        unfetched,
        unfetched,
        unfetched,
        unfetched,
        unfetched,
        "new new new new . . . . . .",
    ];
    let pages = || PageStatus::ALL.iter().map(|&s| Some(seen(s))).chain([None]);
    for (row, older) in pages().enumerate() {
        let words = |is_proven| {
            let changes =
                pages().map(|n| ChangeKind::between(older.as_ref(), n.as_ref(), is_proven));
            let words: Vec<_> = changes.map(|c| c.map_or(".".into(), |c| c.to_string())).collect();
            words.join(" ").replace("not_reached", "?")
        };
        assert_eq!(words(true), table[row], "{older:?}");
        assert_eq!(words(false), table[row].replace("new", "reached").replace("unlinked", "?"));
    }
}

#[test]
fn a_change_says_what_differs() {
    let older = redirect(PageStatus::Redirect, 302, "/a");
    let cases = [
        (
            redirect(PageStatus::Redirect, 301, "/a"),
            DifferenceField::HttpStatus,
            Some("302"),
            "301",
        ),
        (redirect(PageStatus::Redirect, 302, "/b"), DifferenceField::RedirectsTo, Some("/a"), "/b"),
        (
            PageSnapshot { title: Some("Moved".into()), ..older.clone() },
            DifferenceField::Title,
            None,
            "Moved",
        ),
    ];
    for (newer, field, old, new) in cases {
        assert_eq!(
            ChangeKind::between(Some(&older), Some(&newer), false),
            Some(ChangeKind::Changed)
        );
        let expected = Difference { field, old: old.map(Into::into), new: Some(new.into()) };
        assert_eq!(Difference::between(Some(&older), Some(&newer)), [expected]);
    }
    assert_eq!(Difference::between(Some(&older), Some(&seen(PageStatus::RateLimited))), []);
}

#[test]
fn a_hop_is_the_same_whatever_its_status() {
    let older = redirect(PageStatus::Failed, 302, "/a");
    let hop = |newer| HopComparison::between(Some(&older), Some(&newer));
    assert_eq!(hop(redirect(PageStatus::Redirect, 302, "/a")), HopComparison::Same("/a".into()));
    assert_eq!(hop(redirect(PageStatus::Redirect, 301, "/a")), HopComparison::Differs);
    assert_eq!(hop(seen(PageStatus::Ok)), HopComparison::Differs);
    assert_eq!(hop(seen(PageStatus::RateLimited)), HopComparison::End);
}

/// Page 0 is a source and leads to 1, which leads to 2. Pages 3 and 4 lead only to each other.
fn proven(claim: Claim, source: ReadState) -> Vec<i64> {
    let links: [&[i64]; 5] = [&[1], &[2, 0], &[], &[4], &[3]];
    let mut search = LinkSearch::new(claim);
    search.add_source(0, source);
    for page in 1..5 {
        search.add_candidate(UrlKey(page as i64), page);
    }
    while let [page] = search.next_pages(1)[..] {
        search.follow(links[page].iter().copied().map(UrlKey));
    }
    search.proven().into_iter().map(|key| key.0).collect()
}

#[test]
fn new_pages_need_a_way_from_one_that_was_read() {
    assert_eq!(proven(Claim::New, ReadState::Read), [1, 2]);
    assert!(proven(Claim::New, ReadState::Gone).is_empty());
    assert!(proven(Claim::New, ReadState::Unknown).is_empty());
}

#[test]
fn unlinked_pages_have_no_way_from_one_that_was_not_read() {
    assert_eq!(proven(Claim::Unlinked, ReadState::Read), [1, 2, 3, 4]);
    assert_eq!(proven(Claim::Unlinked, ReadState::Gone), [1, 2, 3, 4]);
    assert_eq!(proven(Claim::Unlinked, ReadState::Unknown), [3, 4]);
}

#[test]
fn a_sitemap_that_the_other_crawl_never_heard_of_goes_by_its_index() {
    let node = |key, names, answer| SitemapNode {
        key: UrlKey(key),
        is_indexed: key == 2,
        sitemaps: vec![UrlKey(names)],
        answer,
        is_unrecorded: false,
    };
    let starts = |claim: Claim, index: Option<ReadState>| {
        let own = [node(1, 2, ReadState::Read), node(2, 1, ReadState::Read)];
        let other = index.map(|answer| node(1, 2, answer));
        claim.starting_sitemaps(&own, other.as_slice()).len()
    };
    let indexes = [Some(ReadState::Read), Some(ReadState::Gone), Some(ReadState::Unknown), None];
    assert_eq!(indexes.map(|index| starts(Claim::New, index)), [2, 0, 0, 0]);
    assert_eq!(indexes.map(|index| starts(Claim::Unlinked, index)), [0, 0, 2, 2]);
}

fn extent(home: &str, exclude: &[&str]) -> CrawlExtent {
    let exclude = exclude.iter().map(ToString::to_string).collect();
    let rules = ScopeRules { exclude, ..ScopeRules::default() };
    CrawlExtent {
        scope: CrawlScope::new(&home.parse().unwrap(), &rules).unwrap(),
        ignored_parameters: Vec::new(),
        bounds: Bounds { max_depth: 2, ..Bounds::default() },
        pages: Counts::default(),
    }
}

#[test]
fn a_row_needs_the_scope_the_depth_and_the_spelling() {
    let (narrow, wide) = (extent("https://e.org/", &["old"]), extent("https://e.org/", &[]));
    assert!(narrow.allows_row(&wide, "https://e.org/a", 3));
    assert!(!narrow.allows_row(&wide, "https://e.org/a", 4));
    assert!(!narrow.allows_row(&wide, "https://e.org/old", 1));
    let respelt = CrawlExtent { ignored_parameters: vec!["sid".into()], ..wide.clone() };
    assert!(!wide.allows_row(&respelt, "https://e.org/a", 1));

    assert!(wide.has_scope_of(&extent("http://e.org/en/", &[])));
    for other in [narrow, respelt, extent("https://e.net/", &[])] {
        assert!(!wide.has_scope_of(&other));
    }
}
