//! What is known of each site beyond one process: its pauses, pace, settings and opt-outs.

mod config;
mod optout_extent;
mod optouts;
mod report;
mod settings;
mod sync;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use mannerly_policy::governor::SiteSettings;
use mannerly_policy::{Note, Site};
use mannerly_store::sites::{self, activity};

pub use config::SitesConfig;
pub use mannerly_store::optouts::OptOut;
pub use mannerly_store::sites::activity::{Bucket, Period};
pub use optout_extent::OptOutExtent;
pub use optouts::OptOuts;
pub use report::SiteReport;
pub use settings::SiteChange;
pub(crate) use sync::SiteSync;

use crate::feeds::{FeedContext, replan};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Sites {
    pub(crate) context: FeedContext,
    pub(crate) sync: Arc<SiteSync>,
}

impl Sites {
    /// The sites that have feeds or settings, or were asked lately. The cursor is a site's name.
    pub async fn list(&self, after: Option<&str>, limit: usize) -> Result<Vec<SiteReport>> {
        self.sync.catch_up().await?;
        let after = after.unwrap_or_default().to_owned();
        Ok(self.context.read(move |tx| report::list(tx, after, limit)).await?)
    }

    /// Any site has a report, also one that was never asked.
    pub async fn get(&self, site: &Site) -> Result<SiteReport> {
        let site = self.context.door.governors().group(site);
        Ok(self.context.read(move |tx| report::read(tx, &site)).await?)
    }

    /// Oldest first, in buckets of [`Period::span`]. Those without a request are left out.
    pub async fn activity(&self, site: &Site, period: Period) -> Result<Vec<Bucket>> {
        let site = self.context.door.governors().group(site);
        let read = self
            .context
            .read(move |tx| activity::series(tx, &site, period, tx.now - period.length(), tx.now));
        Ok(read.await?)
    }

    /// What was set with [`Sites::set`], without the configuration's part.
    pub async fn settings(&self, site: &Site) -> Result<SiteSettings> {
        let governed = self.context.door.governors().group(site);
        Ok(self.context.read(move |tx| sites::get(tx, &governed)).await?.settings)
    }

    /// Takes effect on runs under way too. A grouped domain stands for its group, and a
    /// platform's suffix gathers its subdomains for as long as it has a setting.
    pub async fn set(&self, site: &Site, change: SiteChange) -> Result<SiteReport> {
        if let Err(error) = site.check_takes_settings()
            && !change.only_clears()
        {
            return Err(Error::Invalid(Note::new("registry_suffix", error.to_string())));
        }
        // Another process may have grouped it a moment ago.
        self.sync.catch_up().await?;
        let site = &self.context.door.governors().group(site);
        let governed = site.clone();
        self.context
            .write(move |tx| {
                sites::change_settings(tx, &governed, |settings| change.apply(settings))
            })
            .await?;
        self.sync.catch_up().await?;
        if site.is_platform_suffix() {
            replan::platform(&self.context, site.clone()).await?;
            if !self.context.door.governors().platforms().contains(site) {
                // Those requests were its subdomains', and would keep it in the list of sites.
                let suffix = site.clone();
                self.context.write(move |tx| sites::clear_last_request(tx, &suffix)).await?;
            }
        }
        self.get(site).await
    }
}
