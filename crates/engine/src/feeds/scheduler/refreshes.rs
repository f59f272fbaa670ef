//! Asks for checks out of turn. The request is in the feed's row, so all processes share it.

use std::collections::HashMap;

use mannerly_policy::refresh::FRESH_FOR;
use mannerly_policy::{Note, Site, Time};
use mannerly_store::Tx;
use mannerly_store::feeds::due::CheckState;
use mannerly_store::feeds::{self, Feed, FeedId, FeedSelection, due, sites};
use mannerly_store::readers::ReaderId;
use serde::Serialize;
use utoipa::ToSchema;

use crate::feeds::{FeedContext, FeedRef, FeedTransaction, lookup, schedule};
use crate::{Error, Result};

const FEEDS_PER_WRITE: usize = 256;

/// What became of a reader's feeds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct ReaderRefresh {
    /// Those that get a check now, as fast as their sites allow.
    pub requested: u64,
    /// Those that were checked in the last 5 minutes, and get none.
    pub fresh: u64,
}

/// Feeds that somebody wants checked.
#[derive(Debug, Clone)]
pub(super) struct Refresh {
    pub asked: Time,
    pub feeds: HashMap<Site, Vec<FeedId>>,
}

impl Refresh {
    pub fn of_feed(feed: &Feed, asked: Time) -> Self {
        Self { asked, feeds: [(feed.site.clone(), vec![feed.id])].into() }
    }

    pub fn at(&self, site: &Site) -> &[FeedId] {
        self.feeds.get(site).map_or(&[], Vec::as_slice)
    }

    /// The feeds of these sites whose check is still to come.
    pub fn unserved<'a>(
        &self,
        tx: &Tx,
        sites: impl IntoIterator<Item = &'a Site>,
    ) -> mannerly_store::Result<Vec<CheckState>> {
        let ids = sites.into_iter().flat_map(|site| self.at(site)).copied();
        let mut states = due::check_states(tx, ids)?;
        states.retain(|state| !state.extra_checks.have_served(self.asked, state.last_check));
        Ok(states)
    }
}

/// Returns the feed, and the time of the request.
pub(super) async fn ask_for_feed(context: &FeedContext, feed: FeedRef) -> Result<(Feed, Time)> {
    let write = context.try_write_and_wake(move |tx| {
        let mut feed = lookup::feed(tx, &feed)?;
        if feed.facts.audience.subscribers == 0 {
            let message = format!(
                "nobody follows feed {}, so it is not fetched; subscribe to it first",
                feed.id
            );
            return Err(Error::Conflict(Note::new("no_subscriber", message)));
        }
        feed.extra_checks.ask(tx.config.feeds.refresh_gap(), tx.now);
        schedule::save(tx, &mut feed)?;
        put_first(tx, &feed.site)?;
        Ok((feed, tx.now))
    });
    write.await
}

/// Also for a feed that was due already: it now goes first, and perhaps on a host that is open.
pub(super) fn put_first(tx: &FeedTransaction, site: &Site) -> mannerly_store::Result<()> {
    sites::mark_due(tx, [(site, tx.now)])?;
    sites::put_first(tx, site)
}

pub(super) async fn ask_for_reader(
    context: &FeedContext,
    name: &str,
) -> Result<(ReaderRefresh, Refresh)> {
    let name = name.to_owned();
    let reader = context.try_read(move |tx| Ok(lookup::reader(tx, &name)?.id)).await?;
    let mut counts = ReaderRefresh::default();
    let mut refresh = Refresh { asked: context.clock.now(), feeds: HashMap::new() };
    let mut after = FeedId::default();
    loop {
        let page = context.write_yielding(move |tx| ask_for_page(tx, reader, after)).await?;
        context.schedule_changed.notify_one();
        counts.fresh += page.fresh;
        for (site, feed) in page.requested {
            counts.requested += 1;
            refresh.feeds.entry(site).or_default().push(feed);
        }
        let Some(last) = page.last else { return Ok((counts, refresh)) };
        after = last;
    }
}

#[derive(Default)]
struct AskedPage {
    requested: Vec<(Site, FeedId)>,
    fresh: u64,
    /// `None` at the end of the reader's feeds.
    last: Option<FeedId>,
}

fn ask_for_page(
    tx: &FeedTransaction,
    reader: ReaderId,
    after: FeedId,
) -> mannerly_store::Result<AskedPage> {
    let gap = tx.config.feeds.refresh_gap();
    let feeds = feeds::page(tx, FeedSelection::FollowedBy(reader), after, FEEDS_PER_WRITE)?;
    let last = feeds.get(FEEDS_PER_WRITE - 1).map(|feed| feed.id);
    let mut page = AskedPage { last, ..AskedPage::default() };
    let mut changed = Vec::new();
    for mut feed in feeds {
        if feed.facts.last_check.is_some_and(|checked| tx.now.since(checked) < FRESH_FOR) {
            page.fresh += 1;
            continue;
        }
        page.requested.push((feed.site.clone(), feed.id));
        // One that somebody else has asked for will do, even if it has begun.
        if feed.extra_checks.due.is_none_or(|due| due > tx.now + gap) {
            feed.extra_checks.ask(gap, tx.now);
            changed.push(feed);
        }
    }
    schedule::save_all(tx, &mut changed)?;
    Ok(page)
}
