//! Work that goes through many rows, in parts: retention, and following a new configuration.

use std::collections::BTreeMap;
use std::time::Duration;

use mannerly_policy::identity::Mark;
use mannerly_policy::{Site, Time};
use mannerly_store::feeds::settings::{self, Setting};
use mannerly_store::feeds::{self, Feed, FeedId, Selection};
use mannerly_store::{Result, Tx, checks, entries, events};

use super::{FEEDS_PER_WRITE, Planner};
use crate::Engine;

const ROWS_PER_REMOVAL: usize = 2000;

impl Engine {
    /// Removes the private feeds, entries, checks and events that `[retention]` no longer keeps.
    pub async fn apply_retention(&self) -> crate::Result<()> {
        let retention = &self.config().retention;
        self.erase_abandoned().await?;
        if let Some(age) = retention.entries {
            self.remove_older(age, entries::remove_before).await?;
        }
        self.remove_older(retention.checks, checks::remove_before).await?;
        Ok(self.remove_older(retention.events, events::remove_before).await?)
    }

    /// Puts the feeds whose opt-out has been removed back on their schedules.
    pub async fn reschedule_opted_out(&self) -> crate::Result<()> {
        Ok(self.recount(Selection::OptedOut).await?)
    }

    /// Works every due time out again, if the rules, plans or groups of domains have changed.
    pub(super) async fn follow_settings(&self) -> Result<()> {
        if self.read_feeds(|planner| planner.settings_match()).await? {
            return Ok(());
        }
        // Taken first, since a platform may be grouped meanwhile.
        let hash = self.settings_hash();
        self.recount(Selection::All).await?;
        self.store().write(move |tx| settings::set(tx, Setting::Planning, &hash)).await
    }

    /// Follows the settings now, and again whenever a platform is grouped or let go. It ends only
    /// with an error.
    pub(super) async fn keep_following_settings(&self) -> Result<()> {
        let mut regrouped = self.site_sync().regrouped();
        loop {
            self.follow_settings().await?;
            // The sender lasts as long as the engine.
            let _ = regrouped.changed().await;
        }
    }

    /// Moves the feeds under a platform's suffix to the sites that they now belong to.
    pub(crate) async fn regroup_feeds(&self, suffix: &Site) -> Result<()> {
        let mut after = Some(FeedId::default());
        while let Some(start) = after {
            let suffix = suffix.clone();
            after = self
                .change_feeds(move |planner| {
                    let page = feeds::page_under(planner.tx, &suffix, start, FEEDS_PER_WRITE)?;
                    let last = page.get(FEEDS_PER_WRITE - 1).map(|feed| feed.id);
                    for mut feed in page {
                        if planner.regroup(&mut feed)? {
                            planner.save(&mut feed)?;
                        }
                    }
                    Ok(last)
                })
                .await?;
        }
        Ok(())
    }

    pub(super) async fn recount(&self, selection: Selection) -> Result<()> {
        let mut after = Some(FeedId::default());
        while let Some(start) = after {
            after = self
                .change_feeds(move |planner| {
                    let page = feeds::page(planner.tx, selection, start, FEEDS_PER_WRITE)?;
                    let last = page.get(FEEDS_PER_WRITE - 1).map(|feed| feed.id);
                    page.into_iter().try_for_each(|feed| planner.recount(feed))?;
                    Ok(last)
                })
                .await?;
        }
        Ok(())
    }

    async fn remove_older(
        &self,
        age: Duration,
        remove: fn(&Tx, Time, usize) -> Result<u64>,
    ) -> Result<()> {
        let before = self.now() - age;
        while self.store().write(move |tx| remove(tx, before, ROWS_PER_REMOVAL)).await? > 0 {}
        Ok(())
    }

    fn settings_hash(&self) -> String {
        let config = self.config();
        let groups = BTreeMap::from_iter(config.sites.groups.leaders());
        let mut settings = format!("{:?} {:?} {groups:?}", config.schedule, config.plans);
        for platform in self.door().sites().platforms() {
            settings.extend([" ", platform.as_str()]);
        }
        Mark::of(settings).0.to_string()
    }
}

impl Planner<'_> {
    /// Whether the stored due times were worked out with this process's configuration.
    pub(super) fn settings_match(&self) -> Result<bool> {
        let stored = settings::get(self.tx, Setting::Planning)?;
        Ok(stored.is_none_or(|stored| stored == self.engine.settings_hash()))
    }

    /// To be called before feeds are added. Those added under another configuration than the
    /// rest make the next scheduler go through them all.
    pub(super) fn note_settings(&self) -> Result<()> {
        let own = self.engine.settings_hash();
        match settings::get(self.tx, Setting::Planning)? {
            None => settings::set(self.tx, Setting::Planning, &own),
            Some(stored) if stored != own => settings::set(self.tx, Setting::Planning, "mixed"),
            Some(_) => Ok(()),
        }
    }

    fn recount(&self, mut feed: Feed) -> Result<()> {
        let before = feed.clone();
        self.regroup(&mut feed)?;
        self.count_readers(&mut feed)?;
        self.count_posts(&mut feed)?;

        let mut reviewed = feed.clone();
        self.review(&mut reviewed)?;
        if reviewed == before { Ok(()) } else { self.save(&mut feed) }
    }
}
