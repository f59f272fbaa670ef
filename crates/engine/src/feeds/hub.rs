//! Keeps a feed and its subscription in step, within the write that changes either.

use mannerly_formats::urls;
use mannerly_policy::presence::Presence;
use mannerly_policy::websub::{Event, Status, Subscription};
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::feeds::{self, Feed};
use mannerly_store::websub::{self, Stored};

use crate::feeds::Planner;

impl Planner<'_> {
    /// Subscribes or unsubscribes as the feed's facts call for, and adds to them until when its
    /// hub pushes. A feed that names no hub costs no query.
    pub(crate) fn follow_hub(&self, feed: &mut Feed) -> Result<()> {
        let Some(offer) = &feed.seen.offer else {
            feed.facts.pushed_until = None;
            return Ok(());
        };
        let wanted = feed.facts.audience.subscribers > 0
            && feed.presence == Presence::Present
            && !feed.is_private()
            && !self.is_opted_out(&feed.url)?;
        let Some(mut stored) = websub::of_feed(self.tx, feed.id)? else {
            let subscription =
                Subscription { wanted, ..Subscription::new(offer.clone(), self.now) };
            let stored = Stored { id: None, feed: Some(feed.id), former_feed: None, subscription };
            return websub::save(self.tx, &stored);
        };
        self.apply_event(&mut stored, Event::Wanted(wanted))?;
        feed.facts.pushed_until = stored.subscription.pushed_until();
        Ok(())
    }

    /// For a good check of a feed that named a hub before it. The feed must be saved afterwards.
    pub(crate) fn review_hub(
        &self,
        feed: &Feed,
        began: Time,
        oldest_new_post: Option<Time>,
    ) -> Result<()> {
        let Some(offer) = feed.seen.offer.clone() else { return self.leave_hub(feed) };
        let Some(mut stored) = websub::of_feed(self.tx, feed.id)? else { return Ok(()) };
        self.apply_event(&mut stored, Event::Checked { began, offer, oldest_new_post })
    }

    /// For a feed that names no hub any more, or is about to be merged.
    pub(crate) fn leave_hub(&self, feed: &Feed) -> Result<()> {
        let Some(mut stored) = websub::of_feed(self.tx, feed.id)? else { return Ok(()) };
        self.apply_event(&mut stored, Event::Wanted(false))?;
        websub::remove(self.tx, &stored)
    }

    /// The feed's `websub` field, and what its schedule's explanation says of the hub.
    pub(crate) fn describe_hub(&self, feed: &Feed) -> Result<(Status, Option<Note>)> {
        let stored = feed.seen.offer.as_ref().map(|_| websub::of_feed(self.tx, feed.id));
        let Some(Stored { subscription, .. }) = stored.transpose()?.flatten() else {
            return Ok(Default::default());
        };
        let (hub, reachable) = (&subscription.offer.hub, websub::base(self.tx)?.is_some());
        let shown = urls::without_credentials(hub.clone()).into();
        let status = subscription.status(shown, reachable, self.now);
        // The public validator shows the explanation too.
        let reason = subscription.reason(status.state, &urls::masked(hub));
        Ok((status, Some(reason)))
    }

    /// Applies an event that leaves the feed's schedule as it is, and stores what it changed.
    pub(super) fn apply_event(&self, stored: &mut Stored, event: Event) -> Result<()> {
        let before = stored.subscription.clone();
        let leaving = stored.subscription.apply(event, &self.engine.config().websub, self.now);
        if stored.subscription != before {
            websub::save(self.tx, stored)?;
        }
        leaving.map_or(Ok(()), |subscription| {
            let former_feed = stored.feed;
            websub::save(self.tx, &Stored { id: None, feed: None, former_feed, subscription })
        })
    }

    pub(super) fn apply_and_reschedule(&self, stored: &mut Stored, event: Event) -> Result<()> {
        let wants_check = event == Event::Notified;
        self.apply_event(stored, event)?;
        let Some(mut feed) = self.feed_of(stored)? else { return Ok(()) };
        if wants_check {
            let gap = self.engine.config().websub.check_gap;
            feed.asked = feed.facts.last_check.map(|last| last + gap).max(Some(self.now));
        }
        self.save(&mut feed)
    }

    pub(super) fn feed_of(&self, stored: &Stored) -> Result<Option<Feed>> {
        stored.feed.map_or(Ok(None), |id| feeds::row(self.tx, id))
    }
}
