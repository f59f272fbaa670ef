//! Refusals that look like answers. A crawl accepts such results at first, and fetches their URLs
//! again if they turn out to have come from a rate limiter.

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use mannerly_formats::notice;
use mannerly_policy::Time;
use mannerly_policy::crawl::UrlKey;
use mannerly_policy::governor::{Fingerprint, IdenticalPages, Observations, Symptom};
use url::Url;

use super::download::FileResult;
use super::page_result::PageResult;
use super::pending_page::{PendingPage, requested_url};

/// A rate limiter lets more pages through than this before it refuses for long.
const FEWEST_PAGES_BEFORE_LIMIT: u64 = 5;

#[derive(Default)]
pub(super) struct SilentRefusals {
    identical_pages: IdenticalPages,
    /// For each page that several URLs returned: one of them, and when it was last returned.
    examples: BTreeMap<Fingerprint, (Url, Time)>,
    pages_with_links: u64,
    /// The last of those, and when it was returned, once there are enough to have hit a limit.
    last_with_links: Option<(Url, Time)>,
    being_tested: BTreeMap<Fingerprint, IdenticalPageTest>,
    /// No URL is fetched again twice, however often its page changes.
    refetched: BTreeSet<UrlKey>,
    robots: Vec<(Url, Symptom)>,
    sitemaps: Vec<(Url, Symptom)>,
}

/// Of one page that several URLs returned.
struct IdenticalPageTest {
    pages: Vec<UrlKey>,
    /// A URL that had another page, if the limiter may have refused everything since.
    control: Option<Url>,
    /// Whether the request under way is for the control, not for one of `pages`.
    is_asking_control: bool,
}

pub(super) enum IdenticalPageVerdict {
    Genuine,
    /// Only this URL, which had another page, can tell.
    NeedsControl(Url),
    Refusal(Refetch),
}

/// The URLs whose results were refusals after all.
pub(super) struct Refetch {
    pub pages: Vec<UrlKey>,
    pub sitemaps: Vec<Url>,
}

impl SilentRefusals {
    pub fn add_page(&mut self, page: &PendingPage, result: &PageResult, now: Time) {
        let url = requested_url(page);
        if result.has_links() {
            self.pages_with_links += 1;
            if self.pages_with_links >= FEWEST_PAGES_BEFORE_LIMIT {
                self.last_with_links = Some((url.clone(), now));
            }
        } else if let Some(fingerprint) = result.row.fingerprint {
            self.add_possible_notice(page.key, url, fingerprint, now);
        }
    }

    pub fn add_possible_notice(&mut self, key: UrlKey, url: &Url, page: Fingerprint, now: Time) {
        if !self.refetched.contains(&key) && self.identical_pages.add(page, key) {
            let (_, last_seen) = self.examples.entry(page).or_insert_with(|| (url.clone(), now));
            *last_seen = now;
        }
    }

    /// Takes a page with links from an earlier run, until this one has had enough of its own.
    pub fn set_control(&mut self, url: Url) {
        self.last_with_links = Some((url, Time::MIN));
    }

    /// `known` is what the site is known to refuse with: such a result has been tested already.
    pub fn add_robots(
        &mut self,
        url: &Url,
        file: &FileResult,
        status: Option<StatusCode>,
        known: &[Symptom],
    ) {
        let symptom = match file {
            FileResult::Challenged => Some(Symptom::BotCheck),
            FileResult::Absent(_) => status.map(|status| Symptom::Status(status.as_u16())),
            _ => identical_page_symptom(file),
        };
        if let Some(symptom) = symptom.filter(|symptom| !known.contains(symptom)) {
            self.robots.push((url.clone(), symptom));
        }
    }

    /// Of a sitemap that listed nothing. Its other failures were judged like those of pages.
    pub fn add_sitemap(&mut self, url: &Url, symptom: Symptom) {
        self.sitemaps.push((url.clone(), symptom));
    }

    pub fn has_robots(&self) -> bool {
        !self.robots.is_empty()
    }

    /// The robots.txt files whose result the site has since shown to be no answer.
    pub fn take_refused_robots(&mut self, seen: &Observations) -> Vec<Url> {
        let was_refusal = |(_, symptom): &mut (Url, Symptom)| {
            seen.refuses_with.contains(symptom)
                || seen.outage.is_some_and(|(outage, _)| outage == *symptom)
        };
        self.robots.extract_if(.., was_refusal).map(|(url, _)| url).collect()
    }

    /// For each page that is to be asked for again, one of its URLs and when it was last returned.
    pub fn begin_tests(&mut self) -> BTreeMap<Fingerprint, (Url, Time)> {
        for (page, pages) in self.identical_pages.take_doubtful() {
            let last_seen = self.examples.get(&page).map(|&(_, at)| at);
            let control = self.last_with_links.clone().filter(|&(_, at)| Some(at) <= last_seen);
            let control = control.map(|(url, _)| url);
            let test = IdenticalPageTest { pages, control, is_asking_control: false };
            self.being_tested.insert(page, test);
        }
        std::mem::take(&mut self.examples)
    }

    pub fn is_testing(&self) -> bool {
        !self.being_tested.is_empty()
    }

    /// Takes in what a request of a page's test gave.
    pub fn continue_test(&mut self, page: Fingerprint, file: &FileResult) -> IdenticalPageVerdict {
        let Some(mut test) = self.being_tested.remove(&page) else {
            return IdenticalPageVerdict::Genuine;
        };
        let is_same = match file {
            FileResult::Read(body) => {
                notice::could_be(body) && Fingerprint::of(body).resembles(page)
            }
            FileResult::Absent(_) => false,
            _ => return IdenticalPageVerdict::Genuine,
        };
        if is_same && let Some(control) = test.control.take() {
            test.is_asking_control = true;
            self.being_tested.insert(page, test);
            return IdenticalPageVerdict::NeedsControl(control);
        }
        // A limiter's notice goes away in time, or else replaces the control's page too.
        let was_refusal = if test.is_asking_control { is_same } else { !is_same };
        if !was_refusal {
            return IdenticalPageVerdict::Genuine;
        }
        self.refetched.extend(&test.pages);
        let refused =
            self.sitemaps.extract_if(.., |(_, found)| *found == Symptom::IdenticalPage(page));
        let sitemaps = refused.map(|(url, _)| url).collect();
        IdenticalPageVerdict::Refusal(Refetch { pages: test.pages, sitemaps })
    }
}

/// The symptom that a file would be, if other URLs returned the same and it was a refusal.
pub(super) fn identical_page_symptom(file: &FileResult) -> Option<Symptom> {
    match file {
        FileResult::Read(body) => notice::symptom(body),
        _ => None,
    }
}
