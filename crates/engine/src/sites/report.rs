//! The site object.

use std::collections::BTreeSet;
use std::time::Duration;

use mannerly_policy::governor::Limits;
use mannerly_policy::{DAY, Rate, SECOND, Site, Time};
use mannerly_store::sites::{self, StoredSite, activity};
use mannerly_store::{Tx, feeds};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Bucket, Period};
use crate::{Engine, Result};

/// For this long after its last request, a site shows the connections that it had then.
const RECENT: Duration = SECOND.saturating_mul(90);
const NAMES_PER_READ: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = Site)]
pub struct SiteReport {
    pub site: Site,
    pub paused_until: Option<Time>,
    /// Allowed now. Refusals lower it for a while.
    pub connections: u32,
    pub max_connections: u32,
    /// The operator's limit, in requests per second.
    pub max_rate: Option<Rate>,
    /// The requests per second that the site was measured to accept.
    pub pace: Option<Rate>,
    pub refusals_24h: u64,
    /// Feeds whose check is due, and by how much the latest of them is late.
    pub due: u64,
    pub lag_seconds: u64,
}

struct Facts {
    stored: StoredSite,
    refusals: u64,
    /// How many feeds are due, and since when the first is.
    backlog: (u64, Option<Time>),
}

impl Facts {
    fn read(tx: &Tx, site: &Site, now: Time) -> mannerly_store::Result<Self> {
        let day = activity::series(tx, site, Period::TwoDays, now - DAY, now)?;
        let refusals = day.iter().map(|bucket| bucket.refusals).sum();
        Ok(Self {
            stored: sites::get(tx, site)?,
            refusals,
            backlog: feeds::due::backlog(tx, site, now)?,
        })
    }
}

impl Engine {
    /// The sites that have feeds or settings, or were asked lately. The cursor is a site's name.
    pub async fn sites(&self, after: Option<&str>, limit: usize) -> Result<Vec<SiteReport>> {
        self.site_sync().catch_up().await?;
        let (mut after, now, engine) =
            (after.unwrap_or_default().to_owned(), self.now(), self.clone());
        let read = self.store().read(move |tx| {
            let mut listed = Vec::new();
            // Any number of names may belong to another site's group, and have no row.
            while listed.len() < limit {
                let names = engine.site_names(tx, &after)?;
                let Some(last) = names.last() else { break };
                after = last.to_string();
                for site in &names {
                    if listed.len() < limit && engine.is_listed(tx, site)? {
                        listed.push(Facts::read(tx, site, now)?);
                    }
                }
            }
            Ok(listed)
        });
        let facts: Vec<_> = read.await?;
        Ok(facts.into_iter().map(|facts| self.site_report(facts, now)).collect())
    }

    /// Any site has a report, also one that was never asked.
    pub async fn site(&self, site: &Site) -> Result<SiteReport> {
        let (site, now) = (self.door().sites().group(site), self.now());
        let facts = self.store().read(move |tx| Facts::read(tx, &site, now)).await?;
        Ok(self.site_report(facts, now))
    }

    /// Oldest first, in buckets of [`Period::span`]. Those without a request are left out.
    pub async fn site_activity(&self, site: &Site, period: Period) -> Result<Vec<Bucket>> {
        let (site, now) = (self.door().sites().group(site), self.now());
        let since = now - period.length();
        Ok(self.store().read(move |tx| activity::series(tx, &site, period, since, now)).await?)
    }

    /// The next names, in order, from the configuration and the database.
    fn site_names(&self, tx: &Tx, after: &str) -> mannerly_store::Result<Vec<Site>> {
        let configured = self.config().sites.settings.keys();
        let mut names: BTreeSet<_> =
            configured.filter(|site| site.as_str() > after).cloned().collect();
        names.extend(sites::names(tx, after, NAMES_PER_READ)?);
        names.extend(feeds::sites::names(tx, after, NAMES_PER_READ)?);
        Ok(names.into_iter().take(NAMES_PER_READ).collect())
    }

    fn is_listed(&self, tx: &Tx, site: &Site) -> mannerly_store::Result<bool> {
        let governors = self.door().sites();
        if governors.group(site) != *site {
            return Ok(false);
        }
        if !site.is_platform_suffix() || governors.platforms().contains(site) {
            return Ok(true);
        }
        // Without a setting, a platform's suffix is a site only if it is a host that we ask.
        let has_feeds = feeds::due::next(tx, site, Time::MIN)?.is_some();
        Ok(has_feeds || sites::get(tx, site)?.last_asked.is_some())
    }

    fn site_report(&self, Facts { stored, refusals, backlog }: Facts, now: Time) -> SiteReport {
        let StoredSite { site, mut memory, settings, last_asked } = stored;
        memory.merge(&self.door().sites().memory(&site), now);
        let settings = self.site_sync().in_force(&site, settings);

        let live =
            self.door().sites().status(&site).map(|now| (now.connections, now.max_connections));
        let recent = last_asked.filter(|asked| now.since(asked.at) < RECENT);
        let recent = recent.map(|asked| (asked.connections, asked.max_connections));
        let in_use = live.into_iter().chain(recent).find(|&(_, most)| most > 0);
        let crawls = self.config().crawl.connections.map_or(Limits::CRAWL.connections, Into::into);
        let default = crawls.max(self.config().feeds.limits().connections);
        let max_connections =
            settings.connections.or(in_use.map(|(_, most)| most)).unwrap_or(default);
        let lowered = in_use.filter(|(allowed, most)| allowed < most);
        SiteReport {
            paused_until: memory.paused_until(now),
            connections: lowered.map_or(max_connections, |(now, _)| now.min(max_connections)),
            max_connections,
            max_rate: settings.max_rate,
            pace: memory.pace(),
            refusals_24h: refusals,
            due: backlog.0,
            lag_seconds: now.since(backlog.1.unwrap_or(now)).as_secs(),
            site,
        }
    }
}
