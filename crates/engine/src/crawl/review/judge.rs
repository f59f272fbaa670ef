//! Finds the faults of pages, stylesheets and sitemaps.

use std::collections::HashMap;

use mannerly_policy::audit::{
    Anchors, Fault, FindingCode, PageFacts, Reference, Role, TargetResult, Targets,
};
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::documents::{self, Source};
use mannerly_store::crawls::findings::Identity;
use mannerly_store::crawls::{CrawlId, listings, results};
use mannerly_store::{Result, Tx};
use url::Url;

use super::census::Census;
use crate::crawl::batch::ROWS_PER_STEP;
use crate::crawl::settled::SettledTargets;

pub(super) struct Judge {
    pub id: CrawlId,
    pub census: Census,
    pub is_folder: bool,
    /// It spares the look-up of most fragments.
    pub settled: SettledTargets,
}

/// What is to be mended in one place.
pub(super) struct PageFaults {
    pub key: UrlKey,
    pub url: String,
    pub is_in_inventory: bool,
    /// Whether it counts toward the score.
    pub is_tested_page: bool,
    /// The URLs that it shows in frames, and that were new to the crawl then.
    pub frames: Vec<UrlKey>,
    pub faults: Vec<Fault>,
}

impl PageFaults {
    fn outside_inventory(url: String, faults: Vec<Fault>) -> Self {
        let key = UrlKey::of_stored(&url);
        Self { key, url, is_in_inventory: false, is_tested_page: false, frames: Vec::new(), faults }
    }

    /// It may be that no link leads to it, and so nothing else would tell.
    fn of_unread_file(result: &TargetResult) -> Option<Self> {
        let why = result.error.as_ref().filter(|_| result.status == PageStatus::Failed)?;
        let fault = Fault::of_page(FindingCode::Unverified, &why.message);
        Some(Self::outside_inventory(result.url.clone(), vec![fault]))
    }

    pub fn identities(&self) -> impl Iterator<Item = Identity> {
        self.faults.iter().map(|fault| (self.key, fault.key()))
    }
}

impl Judge {
    pub fn documents(&self, tx: &Tx, sources: &[Source]) -> Result<Vec<PageFaults>> {
        let (mut pages, mut doubtful) = (Vec::new(), Vec::new());
        for source in sources.iter().filter(|source| source.result.status == PageStatus::Ok) {
            let Source { result, title, links, .. } = source;
            let (references, flaws) = source.read();
            let mut frames = Vec::new();
            let references = references.inspect(|reference| {
                frames.extend((reference.role == Role::Frame).then_some(reference.target));
            });
            let references = self.doubtful(references, links).into_iter();
            doubtful.extend(references.map(|reference| (pages.len(), reference)));

            let facts = result.page().filter(|_| result.is_page);
            let mut faults: Vec<_> = flaws.into_iter().map(Fault::from).collect();
            if let Some(facts) = facts {
                faults.extend(self.faults_of_page(result, title.as_deref(), facts));
            }
            pages.push(PageFaults {
                key: result.key,
                url: result.url.clone(),
                is_in_inventory: result.is_page,
                is_tested_page: facts.is_some(),
                frames,
                faults,
            });
        }
        for step in doubtful.chunks(ROWS_PER_STEP) {
            self.judge_references(tx, step, |page, fault| pages[page].faults.push(fault))?;
        }
        if self.is_folder {
            pages.extend(
                sources.iter().filter_map(|source| PageFaults::of_unread_file(&source.result)),
            );
        }
        Ok(pages)
    }

    pub fn sitemap(&self, tx: &Tx, url: &Url) -> Result<PageFaults> {
        let key = UrlKey::of(url);
        let listed = listings::pages(tx, self.id, key)?.into_iter();
        let troubled = listed.filter(|&key| self.census.troubled.has(key));
        let references: Vec<_> =
            troubled.map(|key| (0, Reference::to(key, Role::Listed))).collect();
        let flaws = listings::flaws(tx, self.id, key)?;
        let mut faults: Vec<_> = flaws.into_iter().map(Fault::from).collect();
        for step in references.chunks(ROWS_PER_STEP) {
            self.judge_references(tx, step, |_, fault| faults.push(fault))?;
        }
        Ok(PageFaults::outside_inventory(url.to_string(), faults))
    }

    pub fn former_pages(&self, tx: &Tx, keys: &[UrlKey]) -> Result<Vec<PageFaults>> {
        let targets = self.results_of(tx, keys.iter().copied())?;
        let removed = |key: &UrlKey| {
            let fault = targets.judge_former_page(*key)?;
            Some(PageFaults::outside_inventory(targets.results.get(key)?.url.clone(), vec![fault]))
        };
        Ok(keys.iter().filter_map(removed).collect())
    }

    /// Those of a document's references that may be faults.
    fn doubtful<'a>(
        &self,
        references: impl Iterator<Item = Reference<'a>>,
        links: &[UrlKey],
    ) -> Vec<Reference<'a>> {
        let troubled = &self.census.troubled;
        let is_doubtful = |&Reference { target, fragment, .. }: &Reference| {
            troubled.has(target) || (fragment.is_some() && !self.settled.has(target, fragment))
        };
        let mut references: Vec<_> = references.filter(is_doubtful).collect();
        // A link was not kept if its page seemed fine, or if an earlier version read it.
        let mut unkept: Vec<_> = links.iter().copied().filter(|&key| troubled.has(key)).collect();
        if !unkept.is_empty() {
            let kept = references.iter().filter(|kept| kept.role.leads_to_page());
            let kept: foldhash::HashSet<_> = kept.map(|kept| kept.target).collect();
            unkept.retain(|key| !kept.contains(key));
        }
        references.extend(unkept.into_iter().map(|key| Reference::to(key, Role::Link)));
        references
    }

    fn faults_of_page(
        &self,
        result: &TargetResult,
        title: Option<&str>,
        page: PageFacts,
    ) -> Vec<Fault> {
        let (census, key) = (&self.census, result.key);
        let mut faults: Vec<_> = Fault::of_facts(page, census.listed.has(key)).collect();
        if census.error_page.may_be(page) {
            return faults;
        }
        if census.orphans.has(key) && !census.linked_names.has(&result.url, title, page) {
            let why = "a sitemap lists the page, and no page links to it";
            faults.push(Fault::of_page(FindingCode::Orphan, why));
        }
        if let Some(title) = title.filter(|title| census.shared_titles.has(title, page)) {
            let why = format!("another page has the same title: {title}");
            faults.push(Fault::of_page(FindingCode::DuplicateTitle, why));
        }
        faults
    }

    /// Each reference comes with the index of its page, and so does each fault.
    fn judge_references(
        &self,
        tx: &Tx,
        references: &[(usize, Reference)],
        mut found: impl FnMut(usize, Fault),
    ) -> Result<()> {
        let targets = self.results_of(tx, references.iter().map(|(_, found)| found.target))?;
        let mut into_page = HashMap::<UrlKey, Vec<_>>::new();
        for (page, reference) in references {
            let fault = targets.judge(reference, &self.census.error_page);
            let arrives = fault.as_ref().is_none_or(|fault| fault.code != FindingCode::Soft404);
            if reference.fragment.is_some()
                && arrives
                && let Some(target) = targets.page_for_fragment(reference.target)
            {
                into_page.entry(target).or_default().push((*page, reference));
            }
            if let Some(fault) = fault {
                found(*page, fault);
            }
        }

        let mut judge_fragments = |references: Vec<(usize, &Reference)>, anchors: &Anchors| {
            for (page, reference) in references {
                if let Some(fault) = targets.judge_fragment(reference, anchors) {
                    found(page, fault);
                }
            }
        };
        let keys: Vec<_> = into_page.keys().copied().collect();
        documents::each_anchors(tx, self.id, keys.into_iter(), |key, anchors| {
            judge_fragments(into_page.remove(&key).unwrap_or_default(), &anchors);
        })?;
        for references in into_page.into_values() {
            judge_fragments(references, &Anchors::default());
        }
        Ok(())
    }

    fn results_of(&self, tx: &Tx, keys: impl Iterator<Item = UrlKey>) -> Result<Targets> {
        results::following_redirects(tx, self.id, keys, self.census.is_online)
    }
}
