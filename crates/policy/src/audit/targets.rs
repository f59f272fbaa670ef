//! Judges references by the results of their targets.

use std::collections::HashMap;

use itertools::Itertools;

use super::fault::DEAD_FRAGMENT;
use super::{
    Anchors, ErrorPage, Facts, Fault, FindingCode, Reference, Role, TargetResult, Unchecked,
    Verdict,
};
use crate::crawl::{PageStatus, UrlKey};
use crate::words::count;

/// So many redirects in a row are worth a finding.
const LONG_CHAIN: u32 = 3;
/// No browser follows more.
pub const LONGEST_CHAIN: u32 = 20;

/// The results of some targets, and of all that their redirects lead to.
#[derive(Debug)]
pub struct Targets {
    pub results: HashMap<UrlKey, TargetResult>,
    /// See [`TargetResult::verdict`].
    pub is_online: bool,
}

/// Where a visitor who asks for a target ends up.
pub(super) struct Destination<'a> {
    pub first: &'a TargetResult,
    pub last: &'a TargetResult,
    pub verdict: Verdict,
    hops: u32,
    keeps_fragment: bool,
    /// Why the redirects themselves fail, if they do.
    dead_end: Option<&'static str>,
}

impl Targets {
    pub(super) fn follow(&self, key: UrlKey) -> Option<Destination<'_>> {
        let first = self.results.get(&key)?;
        let mut way = Destination {
            first,
            last: first,
            verdict: Verdict::Fine,
            hops: first.hops,
            keeps_fragment: true,
            dead_end: None,
        };
        let mut visited = vec![key];
        while let Some(next) = way.last.next_hop() {
            way.hops += 1;
            way.keeps_fragment &= way.last.facts != Some(Facts::RedirectToFragment);
            if visited.contains(&next) {
                // A sign-in service sends a visitor back with cookies, which do not reach our check.
                let is_outside = |key| self.results.get(key).map(|result| result.is_outside);
                let stays_on_one_side =
                    visited.iter().skip_while(|&&key| key != next).map(is_outside).all_equal();
                let in_doubt = Verdict::Unknown(Unchecked::Inconclusive);
                way.verdict = if stays_on_one_side { Verdict::Broken } else { in_doubt };
                way.dead_end = Some("the redirects form a loop");
                return Some(way);
            }
            if way.hops > LONGEST_CHAIN {
                let in_doubt = Verdict::Unknown(Unchecked::Inconclusive);
                way.verdict = if way.last.is_outside { in_doubt } else { Verdict::Broken };
                way.dead_end = Some("the redirects do not end");
                return Some(way);
            }
            // It is excluded, or of a kind that was left out.
            let Some(result) = self.results.get(&next) else {
                return Some(Destination { verdict: Verdict::Unknown(Unchecked::Skipped), ..way });
            };
            visited.push(next);
            way.last = result;
            way.hops += result.hops;
        }
        Some(Destination { verdict: way.last.verdict(self.is_online), ..way })
    }

    /// The page in which a link to `key` must find its fragment, if that can be checked.
    pub fn page_for_fragment(&self, key: UrlKey) -> Option<UrlKey> {
        let way = self.follow(key)?;
        let is_readable = way.last.page()?.traits.shows_its_anchors();
        (is_readable && way.keeps_fragment).then_some(way.last.key)
    }

    /// Whether a page that is asked for by its old URL is gone.
    pub fn judge_former_page(&self, key: UrlKey) -> Option<Fault> {
        let way = self.follow(key)?;
        let why = "the last crawl found this page, which is gone now; redirect it, for those who \
                   have kept its address";
        let fault = Fault::of_page(FindingCode::RemovedPage, why);
        (way.last.status == PageStatus::NotFound)
            .then_some(Fault { http_status: way.last.http_status, ..fault })
    }

    /// What is wrong with the reference, apart from its fragment.
    pub fn judge(&self, reference: &Reference, error_page: &ErrorPage) -> Option<Fault> {
        let way = self.follow(reference.target)?;
        let (code, message) = match way.verdict {
            Verdict::Broken => (broken(reference.role, way.first.is_outside), way.cause()),
            Verdict::Fine if error_page.is_behind(reference.role, &way.first.url, way.last) => {
                (FindingCode::Soft404, way.after_redirects("it is an error page, with status 200"))
            }
            // The user chose not to ask, and the coverage says so.
            Verdict::Fine | Verdict::Unknown(Unchecked::Skipped | Unchecked::Pending) => {
                if way.hops < LONG_CHAIN {
                    return None;
                }
                let hops = count(way.hops.into(), "redirect");
                (FindingCode::RedirectChain, format!("it takes {hops}{}", way.end()))
            }
            Verdict::Unknown(_) => (FindingCode::Unverified, way.cause()),
        };
        let fault = Fault::at(reference, code, &way.first.url, message);
        Some(Fault { http_status: way.last.http_status, ..fault })
    }

    /// `anchors` are those of the [page for its fragment](Self::page_for_fragment).
    pub fn judge_fragment(&self, reference: &Reference, anchors: &Anchors) -> Option<Fault> {
        if anchors.has(reference.fragment?) {
            return None;
        }
        let way = self.follow(reference.target)?;
        let message = way.after_redirects(DEAD_FRAGMENT);
        let fault = Fault::at(reference, FindingCode::BrokenFragment, &way.first.url, message);
        Some(Fault { http_status: way.last.http_status, ..fault })
    }
}

impl TargetResult {
    /// Whether a reference to it can give a finding, apart from a dead fragment.
    pub fn may_be_at_fault(&self, error_page: &ErrorPage) -> bool {
        match self.status {
            PageStatus::Ok => {
                self.hops > 0 || self.page().is_some_and(|page| error_page.may_be(page))
            }
            PageStatus::Skipped | PageStatus::Pending => false,
            _ => true,
        }
    }
}

impl Destination<'_> {
    fn cause(&self) -> String {
        self.dead_end.map_or_else(|| self.after_redirects(&self.last.cause()), str::to_owned)
    }

    fn after_redirects(&self, what: &str) -> String {
        if self.first.key == self.last.key {
            return what.to_owned();
        }
        format!("it redirects to {}, where {what}", self.last.url)
    }

    fn end(&self) -> String {
        match &self.last.redirects_to {
            Some(url) => format!(" to reach {url}"),
            None if self.last.hops > 0 => String::new(),
            None => format!(" to reach {}", self.last.url),
        }
    }
}

fn broken(role: Role, is_outside: bool) -> FindingCode {
    match role {
        Role::Link | Role::Neighbour if is_outside => FindingCode::BrokenOutsideLink,
        Role::Link | Role::Neighbour => FindingCode::BrokenLink,
        Role::Frame if !is_outside => FindingCode::BrokenLink,
        Role::Frame | Role::Asset | Role::Preview => FindingCode::BrokenAsset,
        Role::Canonical => FindingCode::BrokenCanonical,
        Role::Hreflang => FindingCode::BrokenHreflang,
        Role::Listed => FindingCode::BrokenSitemapUrl,
    }
}
