//! What a review must know of the whole site before it judges any page.

use mannerly_policy::Note;
use mannerly_policy::audit::{
    Coverage, ErrorPage, PageNames, SharedTitles, TargetResult, Titles, Unchecked, Visibility,
};
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::{CrawlId, StoredCrawl, link_graph, listings, results};
use mannerly_store::{Result, Tx};
use url::Url;

use crate::crawl::settings::CrawlSettings;

pub(super) struct Census {
    /// Some outside site has answered.
    pub is_online: bool,
    /// The crawl read every page of the site.
    pub is_whole: bool,
    pub blindness: Option<Note>,
    pub coverage: Coverage,
    /// The assets and outside URLs that a resumption may well get.
    pub targets_left: u64,
    /// The HTML pages that were read.
    pub tested_pages: u64,
    pub error_page: ErrorPage,
    pub shared_titles: SharedTitles,
    /// The targets to which a reference may be a fault, whatever its fragment.
    pub troubled: SortedKeys,
    /// These two are of the pages that sitemaps list.
    pub listed: SortedKeys,
    pub orphans: SortedKeys,
    /// Of the pages that are no orphans, if any is.
    pub linked_names: PageNames,
}

/// A set that takes 8 bytes for each URL.
#[derive(Default)]
pub(super) struct SortedKeys(Vec<UrlKey>);

impl SortedKeys {
    fn new(mut keys: Vec<UrlKey>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self(keys)
    }

    pub fn has(&self, key: UrlKey) -> bool {
        self.0.binary_search(&key).is_ok()
    }
}

impl Census {
    pub fn take(
        tx: &Tx,
        id: CrawlId,
        stored: &StoredCrawl<CrawlSettings>,
        sitemaps: &[Url],
        is_narrowed: bool,
    ) -> Result<Self> {
        let StoredCrawl { settings, url, start_url, progress, .. } = stored;
        let is_online = progress.is_online;
        let start_key = UrlKey::of(start_url);
        let start = results::following_redirects(tx, id, [start_key], is_online)?.results;
        let start = start.get(&start_key);
        let error_page = ErrorPage::new(progress.error_page, start);

        let mut coverage = Coverage { left_out: settings.options.left_out(), ..Default::default() };
        coverage.add_unchecked(Unchecked::Skipped, progress.unlisted);
        let mut troubled = Vec::new();
        let mut count = |result: &TargetResult| {
            coverage.add(result.verdict(is_online));
            if result.may_be_at_fault(&error_page) {
                troubled.push(result.key);
            }
        };
        let (mut titles, mut visibility) =
            (Titles::default(), Visibility::new(settings.options.render));
        let mut has_gaps = is_narrowed || progress.unlisted > 0;
        results::each_page(tx, id, |(result, title)| {
            count(&result);
            has_gaps |= result.may_hide_pages();
            let Some(page) = result.page() else { return };
            visibility.add(page.traits);
            if let Some(title) = title.filter(|_| !error_page.may_be(page)) {
                titles.add(&result.url, &title, page);
            }
        })?;
        let mut targets_left = 0;
        results::each_target(tx, id, |result| {
            count(&result);
            targets_left += u64::from(result.is_out_of_reach());
        })?;

        let start_page = start.and_then(TargetResult::page).unwrap_or_default();
        let blindness = match settings.folder {
            Some(_) => visibility.script_shells(),
            None => {
                visibility.blindness(start_page.traits, url != start_url, progress.pages.redirect)
            }
        };
        let has_start = start.is_some_and(|start| start.status == PageStatus::Ok);
        let is_whole = has_start && !has_gaps && blindness.is_none();

        let mut listed = Vec::new();
        for sitemap in sitemaps {
            listed.extend(listings::pages(tx, id, UrlKey::of(sitemap))?);
        }
        let listed = SortedKeys::new(listed);
        let mut orphans = SortedKeys::default();
        if is_whole && !listed.0.is_empty() {
            orphans = without_links(tx, id, &listed, start_key)?;
        }
        let mut linked_names = PageNames::default();
        if !orphans.0.is_empty() {
            results::each_page(tx, id, |(result, title)| {
                if let Some(page) = result.page().filter(|_| !orphans.has(result.key)) {
                    linked_names.add(&result.url, title.as_deref(), page);
                }
            })?;
        }
        Ok(Self {
            is_online,
            is_whole,
            blindness,
            coverage,
            targets_left,
            tested_pages: visibility.pages,
            error_page,
            shared_titles: titles.shared(),
            troubled: SortedKeys::new(troubled),
            listed,
            orphans,
            linked_names,
        })
    }
}

fn without_links(tx: &Tx, id: CrawlId, pages: &SortedKeys, start: UrlKey) -> Result<SortedKeys> {
    let mut unlinked: foldhash::HashSet<_> = pages.0.iter().copied().collect();
    unlinked.remove(&start);
    link_graph::each_target(tx, id, |target| {
        unlinked.remove(&target);
    })?;
    Ok(SortedKeys::new(unlinked.into_iter().collect()))
}
