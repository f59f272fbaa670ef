//! Debian's documentation of Python and of libxslt, served by nginx.
//! `python3 -m bench.real_sites` holds the same findings against lychee's.

use std::collections::{BTreeMap, BTreeSet};

use mannerly_testkit::Nginx;

use crate::support::Mannerly;

/// For each code, the targets, with the pages that name them.
type Errors = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

fn errors_in(package: &str) -> Errors {
    let nginx = Nginx::start("", &format!("root /usr/share/doc/{package}/html;"));
    let mannerly = Mannerly::new();
    // The pages link to real hosts, which must not be asked.
    mannerly.json(&["crawl", &nginx.url("/index.html"), "--skip", "outside"]);

    let mut errors = Errors::new();
    let findings = mannerly.json(&["crawls", "findings", "last", "--severity", "error"]);
    for finding in findings.as_array().unwrap() {
        let [code, mut url, page] = ["code", "url", "page"]
            .map(|field| finding[field].as_str().unwrap().replace(&nginx.url(""), ""));
        // A dead page is one target, whichever of its parts a link names.
        if code != "broken_fragment" {
            url.truncate(url.find('#').unwrap_or(url.len()));
        }
        errors.entry(code).or_default().entry(url).or_default().insert(page);
    }
    errors
}

fn pages_by_target<'a>(errors: &'a Errors, code: &str) -> Vec<(&'a str, usize)> {
    errors[code].iter().map(|(url, pages)| (url.as_str(), pages.len())).collect()
}

#[test]
#[ignore = "needs nginx and python3-doc; run scripts/test"]
fn pythons_lacks_its_changelog_and_two_parts_of_its_glossary() {
    let errors = errors_in("python3");
    assert_eq!(Vec::from_iter(errors.keys()), ["broken_fragment", "broken_link"]);
    assert_eq!(pages_by_target(&errors, "broken_link"), [("/whatsnew/changelog.html", 17)]);
    assert_eq!(
        pages_by_target(&errors, "broken_fragment"),
        [("/glossary.html#index-19", 2), ("/glossary.html#index-20", 2)]
    );
}

#[test]
#[ignore = "needs nginx and libxslt1-dev; run scripts/test"]
fn libxslts_lacks_9_images_13_pages_and_67_parts_of_pages() {
    let errors = errors_in("libxslt1-dev");
    assert_eq!(Vec::from_iter(errors.keys()), ["broken_asset", "broken_fragment", "broken_link"]);
    assert_eq!(
        pages_by_target(&errors, "broken_asset"),
        [
            ("/duck.png", 2),
            ("/epatents.png", 65),
            ("/gnome2.png", 65),
            ("/images/callouts/1.png", 1),
            ("/images/callouts/2.png", 1),
            ("/images/callouts/3.png", 1),
            ("/images/callouts/4.png", 1),
            ("/images/callouts/5.png", 1),
            ("/w3c.png", 65),
        ]
    );
    for (code, targets, findings) in [("broken_link", 13, 125), ("broken_fragment", 67, 304)] {
        let pages = errors[code].values().map(BTreeSet::len);
        assert_eq!((errors[code].len(), pages.sum()), (targets, findings), "{:#?}", errors[code]);
    }
}
