//! The site object.

use std::collections::BTreeSet;
use std::time::Duration;

use mannerly_policy::governor::RunLimits;
use mannerly_policy::{DAY, Rate, SECOND, Site, Time};
use mannerly_store::sites::activity::{self, Period};
use mannerly_store::sites::{self, StoredSite};
use mannerly_store::{Result, feeds};
use serde::Serialize;
use utoipa::ToSchema;

use crate::feeds::FeedTransaction;

/// For this long after its last request, a site shows the connections that it had then.
const RECENT: Duration = SECOND.saturating_mul(90);
const NAMES_PER_READ: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = Site)]
pub struct SiteReport {
    pub site: Site,
    /// The end of the longest pause on any of its hosts, or of a wait for a quota.
    pub paused_until: Option<Time>,
    /// Allowed now. Refusals lower it for a while.
    pub connections: u32,
    pub max_connections: u32,
    /// The operator's limit, in requests per second.
    pub max_rate: Option<Rate>,
    /// The requests per second that the site was measured to accept.
    pub pace: Option<Rate>,
    /// Counted by whole hours.
    pub refusals_24h: u64,
    /// Feeds whose check is due, and by how much the most overdue of them is late.
    pub due: u64,
    pub lag_seconds: u64,
}

pub(super) fn list(
    tx: &FeedTransaction,
    mut after: String,
    limit: usize,
) -> Result<Vec<SiteReport>> {
    let mut listed = Vec::new();
    // Any number of names may belong to another site's group, and have no row.
    while listed.len() < limit {
        let names = names_after(tx, &after)?;
        let Some(last) = names.last() else { break };
        after = last.to_string();
        for site in &names {
            if listed.len() < limit && is_listed(tx, site)? {
                listed.push(read(tx, site)?);
            }
        }
    }
    Ok(listed)
}

/// The next names, in order, from the configuration and the database.
fn names_after(tx: &FeedTransaction, after: &str) -> Result<Vec<Site>> {
    let configured = tx.config.sites.settings.keys();
    let mut names: BTreeSet<_> = configured.filter(|site| site.as_str() > after).cloned().collect();
    names.extend(sites::names(tx, after, NAMES_PER_READ)?);
    names.extend(feeds::sites::names(tx, after, NAMES_PER_READ)?);
    Ok(names.into_iter().take(NAMES_PER_READ).collect())
}

fn is_listed(tx: &FeedTransaction, site: &Site) -> Result<bool> {
    let governors = tx.door.governors();
    if governors.group(site) != *site {
        return Ok(false);
    }
    if !site.is_platform_suffix() || governors.platforms().contains(site) {
        return Ok(true);
    }
    // Without a setting, a platform's suffix is a site only if it is a host that we ask.
    let has_feeds = feeds::due::next(tx, [(site, Time::MIN)])?.contains_key(site);
    Ok(has_feeds || sites::get(tx, site)?.last_request.is_some())
}

pub(super) fn read(tx: &FeedTransaction, site: &Site) -> Result<SiteReport> {
    let now = tx.now;
    let StoredSite { site, mut memory, settings, last_request } = sites::get(tx, site)?;
    memory.merge(&tx.door.governors().memory(&site), now);
    let settings = tx.config.sites.in_force(&site, settings);
    let last_day = activity::series(tx, &site, Period::TwoDays, now - DAY, now)?;
    let (due, first_due) = feeds::due::backlog(tx, &site, now)?;

    let live =
        tx.door.governors().status(&site).map(|live| (live.connections, live.max_connections));
    let recent = last_request.filter(|asked| now.since(asked.at) < RECENT);
    let recent = recent.map(|asked| (asked.connections, asked.max_connections));
    let in_use = live.into_iter().chain(recent).find(|&(_, most)| most > 0);
    let crawls = tx.config.crawl.connections().map_or(RunLimits::CRAWL.connections, Into::into);
    let default = crawls.max(tx.config.feeds.limits().connections);
    let usual = settings.connections.or(in_use.map(|(_, most)| most)).unwrap_or(default);
    // A crawl's own number wins over the site's.
    let max_connections = usual.max(live.map_or(0, |(_, most)| most));
    let connections = match in_use {
        Some((allowed, most)) if allowed < most => allowed.min(max_connections),
        _ => max_connections,
    };
    Ok(SiteReport {
        paused_until: memory.paused_until(now),
        connections,
        max_connections,
        max_rate: settings.max_rate,
        pace: memory.pace(),
        refusals_24h: last_day.iter().map(|bucket| bucket.refusals).sum(),
        due,
        lag_seconds: now.since(first_due.unwrap_or(now)).as_secs(),
        site,
    })
}
