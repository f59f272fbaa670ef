//! A redirect's target is a page of its own. Loops are found in the stored rows.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use mannerly_fetch::Error;
use mannerly_policy::Note;
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::{frontier, pending};
use mannerly_store::{Result, Tx};

use super::links::{Mention, Mentions};
use super::memory::{Frontier, HandedOutPage};
use crate::crawl::batch::Batch;
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::{PendingPage, RedirectHistory};

/// Bounds the search for a loop. No browser would follow one this long anyway.
const LONGEST_LOOP: usize = 100;

/// The redirects that one batch touches, and what is to be done about them.
#[derive(Default)]
pub(super) struct BatchRedirects {
    /// Where each page redirects to.
    targets: HashMap<UrlKey, Option<UrlKey>>,
    to_fail: BTreeMap<UrlKey, Note>,
    /// These are handed out again at once, so that no other page takes their share of `max_pages`.
    to_retry: BTreeMap<UrlKey, RedirectHistory>,
    /// Targets that may be queued without the cookies that they need.
    with_cookies: BTreeMap<UrlKey, RedirectHistory>,
}

impl BatchRedirects {
    /// The pages on the way, if redirects lead from `start` to `end`.
    fn path(&self, start: UrlKey, end: UrlKey) -> Option<Vec<UrlKey>> {
        let mut path = Vec::new();
        let mut key = start;
        while path.len() < LONGEST_LOOP && !path.contains(&key) {
            path.push(key);
            if key == end {
                return Some(path);
            }
            key = (*self.targets.get(&key)?)?;
        }
        None
    }

    fn retry(&mut self, key: UrlKey, history: RedirectHistory) {
        self.targets.insert(key, None);
        self.to_retry.insert(key, history);
    }

    fn fail(&mut self, pages: Vec<UrlKey>, why: &Error) {
        for key in pages {
            self.to_fail.entry(key).or_insert_with(|| why.note());
        }
    }
}

impl Frontier {
    /// Follows the stored redirects from all of the batch's targets, a hop with each query.
    pub(super) fn load_redirects(&self, tx: &Tx, batch: &Batch) -> Result<BatchRedirects> {
        let mut targets = HashMap::default();
        let first = batch.pages.iter().filter_map(|(_, result)| result.row.redirects_to.as_ref());
        let mut wanted: BTreeSet<_> = first.map(UrlKey::of).collect();
        for _ in 0..LONGEST_LOOP {
            if wanted.is_empty() {
                break;
            }
            let rows = frontier::find(tx, self.id, wanted)?;
            let hops = rows.iter().map(|row| (row.key, row.redirects_to.as_ref().map(UrlKey::of)));
            targets.extend(hops.clone());
            wanted =
                hops.filter_map(|hop| hop.1).filter(|key| !targets.contains_key(key)).collect();
        }
        Ok(BatchRedirects { targets, ..BatchRedirects::default() })
    }

    /// Decides what follows from a redirect from this page, or from one that led to it.
    pub(super) fn follow_redirect<'a>(
        &mut self,
        redirects: &mut BatchRedirects,
        mentions: &mut Mentions<'a>,
        page: &'a PendingPage,
        result: &'a PageResult,
        HandedOutPage { depth, late_redirect }: HandedOutPage,
    ) {
        // A redirect may have brought cookies for this page while it was requested without them.
        let status = result.row.status;
        let may_need_cookies =
            result.row.http_status.is_some() && status.is_fetched() && status != PageStatus::Ok;
        if may_need_cookies && let Some(history) = late_redirect {
            return redirects.retry(page.key, history);
        }
        let (Some(history), Some(target)) = (&result.redirect, &result.row.redirects_to) else {
            return;
        };
        let (key, from) = (UrlKey::of(target), page.url.as_str());
        redirects.targets.insert(page.key, Some(key));
        let limit = self.door.limits().redirects;
        let is_too_long = history.hops() > limit;
        if let Some(pages) = redirects.path(key, page.key) {
            // Whichever redirect closes the loop, it may be the shortest way to its target.
            self.mention(mentions, Mention::by_key(key, depth, from));
            if history.next_request_is_new(target) && !is_too_long {
                return redirects.retry(key, history.clone());
            }
            return redirects.fail(pages, &Error::RedirectLoop);
        }
        if is_too_long {
            return redirects.fail(history.pages(), &Error::TooManyRedirects(limit));
        }
        if !result.redirect_is_in_scope {
            return;
        }
        self.mention(
            mentions,
            Mention {
                url: Some(target),
                history: Some(history),
                ..Mention::by_key(key, depth, from)
            },
        );
        if history.cookies.is_empty() {
            return;
        }
        match self.handed_out.get_mut(&key) {
            Some(target) => target.late_redirect = Some(history.clone()),
            None => drop(redirects.with_cookies.insert(key, history.clone())),
        }
    }

    pub(super) fn write_redirects(&mut self, tx: &Tx, redirects: BatchRedirects) -> Result<()> {
        let BatchRedirects { to_fail, to_retry, with_cookies, .. } = redirects;
        let keys = to_fail.keys().chain(to_retry.keys()).chain(with_cookies.keys());
        let mut rows = frontier::find(tx, self.id, keys.copied().collect::<BTreeSet<_>>())?;
        rows.sort_by_key(|row| row.position);
        let (mut failed, mut retried, mut queued) = (Vec::new(), Vec::new(), Vec::new());
        for row in &rows {
            if let Some(history) = to_retry.get(&row.key) {
                retried.push(self.requeued(row, Some(history)));
            } else if let (Some(why), PageStatus::Redirect) = (to_fail.get(&row.key), row.status) {
                self.progress.pages.shift(1, row.status, PageStatus::Failed);
                failed.push((row.position, why));
            } else if let (Some(history), PageStatus::Pending) =
                (with_cookies.get(&row.key), row.status)
            {
                queued.push((row.position, history));
            }
        }
        frontier::fail_redirects(tx, self.id, &failed)?;
        frontier::set_redirects(tx, self.id, &queued)?;
        frontier::requeue(tx, self.id, &retried)?;
        let retried = pending::at(tx, self.id, retried.iter().map(|page| page.position))?;
        self.hand_out_pages(PendingPage::of_rows(retried));
        Ok(())
    }
}
