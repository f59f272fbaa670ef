//! Finds out whether a failure at the network is the site's, or an outage of our own.

use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Body, Error, FetchEnd, Response};
use mannerly_policy::connectivity::{Connectivity, NetworkFailure, NetworkVerdict, OutageChange};
use mannerly_policy::{Site, Time, words};
use mannerly_store::Result;
use mannerly_store::feeds::{Feed, witnesses};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::hearing::{self, Hearing};
use crate::feeds::FeedContext;

/// In a busy process some site answers within this time, and no witness is needed.
const WAIT_FOR_ANSWER: Duration = Duration::from_millis(500);

/// Clones share what they know.
#[derive(Clone)]
pub(crate) struct NetworkWatch {
    context: FeedContext,
    connectivity: Arc<Mutex<Connectivity>>,
    /// How a healthy site last failed. What looks like silence may be a missing root certificate.
    last_error: Arc<Mutex<Option<Error>>>,
    /// One test serves all who wait for it.
    testing: Arc<tokio::sync::Mutex<()>>,
}

/// What a request has shown of the network.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Contact {
    Answered,
    Lost(Error),
    Unknown,
}

impl Contact {
    pub fn of(result: std::result::Result<&Response, &Error>) -> Self {
        match result {
            Err(error) | Ok(Response { body: Body::Failed(error), .. }) if error.is_network() => {
                Self::Lost(error.clone())
            }
            Ok(_) => Self::Answered,
            Err(_) => Self::Unknown,
        }
    }

    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Lost(_))
    }

    pub fn at(end: &FetchEnd) -> Self {
        match end {
            FetchEnd::Answered(response) => Self::of(Ok(response)),
            FetchEnd::Failed(error) => Self::of(Err(error)),
            FetchEnd::RateLimited { .. } => Self::Unknown,
        }
    }
}

impl NetworkWatch {
    pub(super) fn new(context: FeedContext) -> Self {
        let (connectivity, last_error, testing) = Default::default();
        Self { context, connectivity, last_error, testing }
    }

    pub(super) fn note(&self, feed: &Feed, contact: &Contact) {
        let is_healthy = feed.facts.fetched && feed.facts.failures == 0;
        match contact {
            Contact::Answered => self.change(|known| known.on_answer(&feed.site, self.now())),
            Contact::Lost(error) if is_healthy => {
                *self.last_error.lock() = Some(error.clone());
                self.connectivity.lock().on_silence(&feed.site);
            }
            Contact::Lost(_) | Contact::Unknown => {}
        }
    }

    pub(super) fn is_in_doubt(&self, started: Time) -> bool {
        self.connectivity.lock().is_in_doubt(started)
    }

    /// How the network stood for a request to this site, which has just failed.
    pub(super) async fn judge(&self, site: &Site, started: Time) -> Result<NetworkVerdict> {
        let failure = NetworkFailure { site, started, ended: self.now() };
        if let Some(verdict) = self.connectivity.lock().judge(failure) {
            return Ok(verdict);
        }
        sleep(WAIT_FOR_ANSWER).await;
        self.test_until(site, |known| known.judge(failure)).await
    }

    /// False for a feed that waits for the network, until that is known to be back. A check that
    /// somebody has asked for is always tried, and so is one that stands in for a witness.
    pub(crate) fn lets_through(&self, feed: &Feed) -> bool {
        let Some(wait) = feed.facts.network_wait else { return true };
        self.change(|known| known.recall(wait));
        let mut known = self.connectivity.lock();
        known.take_probe(&feed.site)
            || feed.extra_checks.due.is_some()
            || self.verdict_for(feed, &known) == Some(NetworkVerdict::Up)
    }

    /// How the network stands now, for a feed that was not let through.
    pub(crate) async fn current(&self, feed: &Feed) -> Result<NetworkVerdict> {
        self.test_until(&feed.site, |known| self.verdict_for(feed, known)).await
    }

    fn verdict_for(&self, feed: &Feed, known: &Connectivity) -> Option<NetworkVerdict> {
        if known.wants_probe(&feed.site) {
            return Some(NetworkVerdict::Up);
        }
        known.current(feed.interval.unwrap_or(Duration::MAX), self.now())
    }

    async fn test_until(
        &self,
        site: &Site,
        verdict: impl Fn(&Connectivity) -> Option<NetworkVerdict>,
    ) -> Result<NetworkVerdict> {
        if let Some(verdict) = verdict(&self.connectivity.lock()) {
            return Ok(verdict);
        }
        let _one_at_a_time = self.testing.lock().await;
        loop {
            if let Some(verdict) = verdict(&self.connectivity.lock()) {
                return Ok(verdict);
            }
            // Boxed, since few checks come here.
            Box::pin(self.test(site)).await?;
        }
    }

    async fn test(&self, suspect: &Site) -> Result<()> {
        let (began, site) = (self.now(), suspect.clone());
        let mut healthy = self.context.read(move |tx| witnesses::around(tx, &site)).await?;
        healthy.retain(|site, _| hearing::can_be_asked_soon(&self.context, site));
        let sites = healthy.keys().cloned().collect();
        let chosen = self.connectivity.lock().choose_witnesses(sites, began);
        let feeds = chosen.iter().filter_map(|site| healthy.remove(site)).collect();

        let mut hearing = Hearing::of(&self.context, feeds).await?;
        let mut was_any_asked = false;
        while let Some((witness, result)) = hearing.next().await {
            let contact = Contact::of(result.as_ref());
            self.note(&witness, &contact);
            was_any_asked |= contact != Contact::Unknown;
            if contact == Contact::Answered {
                break;
            }
        }
        if !was_any_asked {
            self.connectivity.lock().on_no_witness(suspect);
        }
        self.change(|known| known.on_tested(suspect, began, self.now()));
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Connectivity) -> Option<OutageChange>) {
        let Some(change) = change(&mut self.connectivity.lock()) else { return };
        let last_error = self.last_error.lock().clone().map(tracing::field::display);
        match change {
            OutageChange::Began => tracing::warn!(
                last_error,
                "an outage of our own network has begun: no healthy site answers; feeds wait for \
                 its end, and no failure counts"
            ),
            OutageChange::GoesOn { since } => {
                tracing::warn!(
                    %since,
                    last_error,
                    "the outage of our own network goes on; feeds wait for it"
                );
            }
            OutageChange::Ended { since } => {
                let length = words::duration(self.now().since(since));
                tracing::warn!(
                    "the outage of our own network has ended after {length}; the feeds that \
                     waited are checked within minutes"
                );
            }
            OutageChange::GivenUp => tracing::warn!(
                "too few sites are silent to go on taking it for an outage of our own network; \
                 their failures count again"
            ),
        }
    }

    fn now(&self) -> Time {
        self.context.clock.now()
    }
}
