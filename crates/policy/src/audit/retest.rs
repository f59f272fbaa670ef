//! Whether a crawl would have given a finding, had it been there.
//!
//! One that a crawl lacks is mended only then. Otherwise the crawl had bad luck, or looked elsewhere.

use std::collections::HashMap;

use url::Url;

use super::{Check, FindingCode, Ignored, TargetResult, Targets, Verdict};
use crate::crawl::{CrawlScope, ReadState, TargetKind, UrlKey};

/// What one crawl's audit took in.
#[derive(Debug, Clone)]
pub struct AuditExtent {
    pub scope: CrawlScope,
    pub left_out: Vec<Check>,
    pub ignored: Ignored,
    /// Some pages that it found have no row.
    pub has_unlisted: bool,
    /// It read every page of the site.
    pub is_whole: bool,
    pub sitemaps: HashMap<UrlKey, ReadState>,
}

impl AuditExtent {
    /// `targets` has this crawl's results for `page` and `url`, as far as there are any.
    pub fn has_tested(&self, code: FindingCode, page: &str, url: &str, targets: &Targets) -> bool {
        if self.ignored.covers(code, page, url) {
            return false;
        }
        let page = UrlKey::of_stored(page);
        let result = targets.results.get(&page);
        let of_page = result.map(TargetResult::read_state);
        match self.sitemaps.get(&page).copied().or(of_page) {
            None | Some(ReadState::Unknown) => return false,
            Some(ReadState::Gone) => return code != FindingCode::RemovedPage,
            Some(ReadState::Read) if result.is_some_and(|page| page.redirects_to.is_some()) => {
                return true;
            }
            Some(ReadState::Read) => {}
        }
        match code {
            FindingCode::Orphan => self.is_whole && self.has_read_sitemaps(),
            FindingCode::NoindexInSitemap => self.has_read_sitemaps(),
            FindingCode::DuplicateTitle => self.is_whole,
            FindingCode::InvalidUrl
            | FindingCode::MixedContent
            | FindingCode::RemovedPage
            | FindingCode::MissingTitle
            | FindingCode::MissingLang
            | FindingCode::MissingAlt => true,
            FindingCode::BrokenFragment if self.left_out.contains(&Check::Fragments) => false,
            _ => self.has_tested_target(code, without_fragment(url), targets),
        }
    }

    /// Whether the page is no part of the site any more, so that no later crawl will test it.
    pub fn has_lost(&self, page: &str, targets: &Targets) -> bool {
        let page = UrlKey::of_stored(page);
        let has_seen_all = self.is_whole && self.left_out.is_empty() && self.has_read_sitemaps();
        has_seen_all && !targets.results.contains_key(&page) && !self.sitemaps.contains_key(&page)
    }

    /// The keys whose results [`AuditExtent::has_tested`] needs.
    pub fn keys_to_test(page: &str, url: &str) -> [UrlKey; 2] {
        [page, without_fragment(url)].map(UrlKey::of_stored)
    }

    fn has_tested_target(&self, code: FindingCode, url: &str, targets: &Targets) -> bool {
        if let Some(way) = targets.follow(UrlKey::of_stored(url)) {
            return matches!(way.verdict, Verdict::Fine | Verdict::Broken);
        }
        // No page refers to it any more, unless the crawl would have passed it over.
        let may_be_asset = matches!(
            code,
            FindingCode::BrokenAsset | FindingCode::Soft404 | FindingCode::RedirectChain
        );
        if may_be_asset && self.left_out.contains(&Check::Assets) {
            return false;
        }
        match Url::parse(url).ok().and_then(|url| self.scope.kind_of(&url)) {
            Some(TargetKind::Page) => !self.has_unlisted,
            Some(TargetKind::Own) => true,
            Some(TargetKind::Outside) => !self.left_out.contains(&Check::Outside),
            None => false,
        }
    }

    fn has_read_sitemaps(&self) -> bool {
        self.sitemaps.values().all(|&state| state != ReadState::Unknown)
    }
}

fn without_fragment(url: &str) -> &str {
    url.split_once('#').map_or(url, |(before, _)| before)
}
