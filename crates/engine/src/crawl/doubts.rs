//! Results that a crawl has gone on from, and that may yet turn out to have been refusals.

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use mannerly_formats::notice;
use mannerly_policy::Time;
use mannerly_policy::crawl::Key;
use mannerly_policy::governor::{Fingerprint, Lookalikes, Observations, Symptom};
use url::Url;

use super::errands::File;

/// A limiter lets more pages through than this before it shuts for long.
const FEWEST_PAGES_OF_WINDOW: u64 = 5;

#[derive(Default)]
pub(super) struct Doubts {
    lookalikes: Lookalikes<Key>,
    /// For each page that several URLs returned: one of them, and when it was last returned.
    examples: BTreeMap<Fingerprint, (Url, Time)>,
    pages_with_links: u64,
    /// The last of those, and when it was returned, once there are enough to have filled a window.
    last_with_links: Option<(Url, Time)>,
    being_tested: BTreeMap<Fingerprint, Test>,
    /// No URL is fetched again twice, however often its page changes.
    reopened: BTreeSet<Key>,
    robots: Vec<(Url, Symptom)>,
    sitemaps: Vec<(Url, Symptom)>,
}

/// Of one page that several URLs returned.
struct Test {
    pages: Vec<Key>,
    step: TestStep,
}

enum TestStep {
    /// With a control, if the limiter may have refused everything since.
    AskingAgain(Option<Url>),
    AskingControl,
}

pub(super) enum TestResult {
    Genuine,
    /// Only this URL, which had another page, can tell.
    NeedsControl(Url),
    Refusal(Reopened),
}

/// What is to be fetched again.
#[derive(Default)]
pub(super) struct Reopened {
    pub pages: Vec<Key>,
    pub sitemaps: Vec<Url>,
}

impl Doubts {
    pub fn add_page(&mut self, page: Fingerprint, key: Key, url: &Url, now: Time) {
        if !self.reopened.contains(&key) && self.lookalikes.add(page, key) {
            self.examples.entry(page).or_insert_with(|| (url.clone(), now)).1 = now;
        }
    }

    pub fn add_page_with_links(&mut self, url: &Url, now: Time) {
        self.pages_with_links += 1;
        if self.pages_with_links >= FEWEST_PAGES_OF_WINDOW {
            self.last_with_links = Some((url.clone(), now));
        }
    }

    /// `known` is what the site is known to refuse with: such a result has been tested already.
    pub fn add_robots(
        &mut self,
        url: &Url,
        file: &File,
        status: Option<StatusCode>,
        known: &[Symptom],
    ) {
        let symptom = match file {
            File::Challenged => Some(Symptom::BotCheck),
            File::Absent(_) => status.map(|status| Symptom::Status(status.as_u16())),
            _ => lookalike(file),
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
        for (page, pages) in self.lookalikes.take_doubtful() {
            let last_seen = self.examples.get(&page).map(|&(_, at)| at);
            let control = self.last_with_links.clone().filter(|&(_, at)| Some(at) <= last_seen);
            let step = TestStep::AskingAgain(control.map(|(url, _)| url));
            self.being_tested.insert(page, Test { pages, step });
        }
        std::mem::take(&mut self.examples)
    }

    pub fn is_testing(&self) -> bool {
        !self.being_tested.is_empty()
    }

    /// Takes in what a request of a page's test gave.
    pub fn continue_test(&mut self, page: Fingerprint, file: &File) -> TestResult {
        let Some(Test { pages, step }) = self.being_tested.remove(&page) else {
            return TestResult::Genuine;
        };
        let is_same = match file {
            File::Read(body) => notice::could_be(body) && Fingerprint::of(body).resembles(page),
            File::Absent(_) => false,
            _ => return TestResult::Genuine,
        };
        match (step, is_same) {
            (TestStep::AskingAgain(Some(control)), true) => {
                self.being_tested.insert(page, Test { pages, step: TestStep::AskingControl });
                TestResult::NeedsControl(control)
            }
            (TestStep::AskingAgain(None), true) | (TestStep::AskingControl, false) => {
                TestResult::Genuine
            }
            (TestStep::AskingAgain(_), false) | (TestStep::AskingControl, true) => {
                TestResult::Refusal(self.reopen(page, pages))
            }
        }
    }

    fn reopen(&mut self, page: Fingerprint, pages: Vec<Key>) -> Reopened {
        self.reopened.extend(&pages);
        let refused = self.sitemaps.extract_if(.., |(_, found)| *found == Symptom::Lookalike(page));
        Reopened { pages, sitemaps: refused.map(|(url, _)| url).collect() }
    }
}

/// The symptom that a file would be, if other URLs returned the same and it was a refusal.
pub(super) fn lookalike(file: &File) -> Option<Symptom> {
    match file {
        File::Read(body) => notice::symptom(body),
        _ => None,
    }
}
