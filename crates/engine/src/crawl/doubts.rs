//! Results that a crawl has gone on from, and that may yet turn out to have been refusals.

use std::collections::BTreeMap;

use http::StatusCode;
use mannerly_formats::notice;
use mannerly_policy::Time;
use mannerly_policy::crawl::Key;
use mannerly_policy::governor::{Fingerprint, Lookalikes, Observations, Symptom};
use url::Url;

use super::errands::File;

#[derive(Default)]
pub(super) struct Doubts {
    lookalikes: Lookalikes<Key>,
    /// For each page that several URLs returned: one of them, and when it was last returned.
    examples: BTreeMap<Fingerprint, (Url, Time)>,
    /// The URLs of the pages that are being asked for again.
    being_tested: BTreeMap<Fingerprint, Vec<Key>>,
    robots: Vec<(Url, Symptom)>,
    sitemaps: Vec<(Url, Symptom)>,
}

/// What is to be fetched again.
#[derive(Default)]
pub(super) struct Reopened {
    pub pages: Vec<Key>,
    pub sitemaps: Vec<Url>,
}

impl Doubts {
    pub fn add_page(&mut self, page: Fingerprint, key: Key, url: &Url, now: Time) {
        if self.lookalikes.add(page, key) {
            self.examples.entry(page).or_insert_with(|| (url.clone(), now)).1 = now;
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
        self.being_tested.extend(self.lookalikes.take_doubtful());
        std::mem::take(&mut self.examples)
    }

    pub fn is_testing(&self) -> bool {
        !self.being_tested.is_empty()
    }

    /// Ends a page's test. If `file` shows that the page was a refusal, returns who got it.
    pub fn end_test(&mut self, page: Fingerprint, file: &File) -> Option<Reopened> {
        let pages = self.being_tested.remove(&page)?;
        let symptom = Symptom::Lookalike(page);
        let has_changed = match file {
            File::Read(body) => Fingerprint::of(body) != page,
            File::Absent(_) => true,
            _ => false,
        };
        has_changed.then(|| {
            let refused = self.sitemaps.extract_if(.., |(_, found)| *found == symptom);
            Reopened { pages, sitemaps: refused.map(|(url, _)| url).collect() }
        })
    }
}

/// The symptom that a file would be, if other URLs returned the same and it was a refusal.
pub(super) fn lookalike(file: &File) -> Option<Symptom> {
    match file {
        File::Read(body) if notice::could_be(body) => {
            Some(Symptom::Lookalike(Fingerprint::of(body)))
        }
        _ => None,
    }
}
