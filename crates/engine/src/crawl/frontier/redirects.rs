//! A redirect's target is a page of its own. Loops are found in the stored rows.

use mannerly_fetch::Error;
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::frontier;
use mannerly_store::{Result, Tx};

use super::memory::Frontier;
use crate::crawl::link_resolver::ResolvedLink;
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::PendingPage;

/// Bounds the search for a loop. No browser would follow one this long anyway.
const LONGEST_LOOP: usize = 100;

impl Frontier {
    /// Does nothing unless `result` is a redirect.
    pub(super) fn follow_redirect(
        &mut self,
        tx: &Tx,
        page: &PendingPage,
        depth: u32,
        result: &PageResult,
    ) -> Result<()> {
        let (Some(history), Some(target)) = (&result.redirect, &result.row.redirects_to) else {
            return Ok(());
        };
        let key = UrlKey::of(target);
        let limit = self.door.limits().redirects;
        let is_too_long = history.pages().len() > limit;
        if let Some(pages) = self.redirect_path(tx, key, page.key)? {
            // Whichever redirect closes the loop, it may be the shortest way to its target.
            self.add_link(tx, &ResolvedLink { key, url: None }, depth, page.url.as_str(), None)?;
            if history.next_request_is_new(target) && !is_too_long {
                return self.retry_now(tx, key, history);
            }
            return self.fail_redirects(tx, &pages, &Error::RedirectLoop);
        }
        if is_too_long {
            return self.fail_redirects(tx, &history.pages(), &Error::TooManyRedirects(limit));
        }
        if !result.redirect_is_in_scope {
            return Ok(());
        }
        let link = ResolvedLink { key, url: Some(Box::new(target.clone())) };
        self.add_link(tx, &link, depth, page.url.as_str(), Some(history))?;
        if history.cookies.is_empty() {
            return Ok(());
        }
        // The target may have been known already, and be queued without these cookies.
        match self.handed_out.get_mut(&key) {
            Some(target) => target.late_redirect = Some(history.clone()),
            None => frontier::set_redirects(tx, self.id, key, history)?,
        }
        Ok(())
    }

    /// The pages on the way, if redirects lead from `start` to `end`.
    fn redirect_path(&self, tx: &Tx, start: UrlKey, end: UrlKey) -> Result<Option<Vec<UrlKey>>> {
        let mut path = Vec::new();
        let mut key = start;
        while path.len() < LONGEST_LOOP && !path.contains(&key) {
            path.push(key);
            if key == end {
                return Ok(Some(path));
            }
            match frontier::find(tx, self.id, key)?.and_then(|row| row.redirects_to) {
                Some(target) => key = UrlKey::of(&target),
                None => break,
            }
        }
        Ok(None)
    }

    fn fail_redirects(&mut self, tx: &Tx, pages: &[UrlKey], why: &Error) -> Result<()> {
        for &key in pages {
            let changed = frontier::fail_redirect(tx, self.id, key, &why.note())?;
            self.progress.pages.shift(changed, PageStatus::Redirect, PageStatus::Failed);
        }
        Ok(())
    }
}
