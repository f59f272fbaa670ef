//! A redirect's target is a page of its own. Loops show in the stored graph.

use mannerly_fetch::Error;
use mannerly_policy::crawl::{Key, PageStatus};
use mannerly_store::crawls::frontier;
use mannerly_store::{Result, Tx};
use url::Url;

use super::Frontier;
use crate::crawl::Pending;
use crate::crawl::chain::Chain;
use crate::crawl::links::Link;

/// Bounds the search for a loop. No browser would follow one this long anyway.
const LONGEST_LOOP: usize = 100;

pub(in crate::crawl) struct Redirect {
    /// In its normal spelling.
    pub target: Url,
    pub in_scope: bool,
    pub chain: Chain,
}

impl Frontier {
    pub(super) fn follow(
        &mut self,
        tx: &Tx,
        page: &Pending,
        depth: u32,
        redirect: Redirect,
    ) -> Result<()> {
        let Redirect { target, in_scope, chain } = redirect;
        let (key, limit) = (Key::of(&target), self.door.limits().redirects);
        let too_long = chain.pages().len() > limit;
        if let Some(members) = self.loop_back(tx, key, page.key)? {
            // Whichever redirect closes the loop, it may be the shortest way to its target.
            self.arrive(tx, &Link { key, url: None }, depth, page.url.as_str(), None)?;
            return match chain.brings_news(&target) && !too_long {
                true => self.try_again(tx, key, Some(&chain)),
                false => self.fail(tx, members.into_iter(), &Error::RedirectLoop),
            };
        }
        if too_long {
            return self.fail(tx, chain.pages(), &Error::TooManyRedirects(limit));
        }
        if !in_scope {
            return Ok(());
        }
        let link = Link { key, url: Some(Box::new(target)) };
        self.arrive(tx, &link, depth, page.url.as_str(), Some(&chain))?;
        if chain.cookies.is_empty() {
            return Ok(());
        }
        // The target may have been known already, and be queued without these cookies.
        match self.held.get_mut(&key) {
            Some(held) => held.late_chain = Some(chain),
            None => frontier::set_chain(tx, self.id, key, &chain)?,
        }
        Ok(())
    }

    /// The pages on the way, if redirects lead from `start` to `end`.
    fn loop_back(&self, tx: &Tx, start: Key, end: Key) -> Result<Option<Vec<Key>>> {
        let mut way = vec![start];
        while let Some(&key) = way.last().filter(|_| way.len() <= LONGEST_LOOP) {
            if key == end {
                return Ok(Some(way));
            }
            match frontier::place(tx, self.id, key)?.and_then(|place| place.redirects_to) {
                Some(target) if !way.contains(&Key::of(&target)) => way.push(Key::of(&target)),
                _ => break,
            }
        }
        Ok(None)
    }

    fn fail(&mut self, tx: &Tx, pages: impl Iterator<Item = Key>, why: &Error) -> Result<()> {
        for key in pages {
            let changed = frontier::fail_redirect(tx, self.id, key, &why.note())?;
            self.progress.pages.shift(changed, PageStatus::Redirect, PageStatus::Failed);
        }
        Ok(())
    }
}
