//! What can happen to a subscription, and what follows from it.

use std::time::Duration;

use super::{Callback, HubMode, HubOffer, Subscription, WebSubRules};
use crate::{Note, SECOND, Time};

/// Whatever the lease or the configuration, a hub is not asked about one topic more often.
const SHORTEST_WAIT: Duration = SECOND;

#[derive(Debug, Clone, PartialEq)]
pub enum SubscriptionEvent {
    /// Whether the feed has a subscriber, and is neither gone nor opted out.
    Wanted(bool),
    /// A good check of the feed has ended.
    Checked {
        began: Time,
        offer: HubOffer,
        /// The earliest date of the posts that were new.
        oldest_new_post: Option<Time>,
    },
    /// Our public URL has changed, so the hub no longer reaches the callback.
    CallbackMoved,
    /// A request is about to go out. The callback is for a subscription that needs a new one.
    Requesting(Callback),
    /// The secret is about to travel without TLS.
    Exposing,
    /// The hub answered the request with a 2xx.
    Accepted,
    Failed(Note),
    /// We echoed the hub's challenge. It may have left out the lease.
    Verified(Option<Duration>),
    Denied(Note),
    /// A push with a good signature, whose posts were stored.
    Pushed,
    /// A push with a good signature, and nothing that could be stored.
    Notified,
}

impl Subscription {
    /// If this gives up a lease, the result is what remains of it: an unsubscription.
    #[must_use]
    pub fn apply(
        &mut self,
        event: SubscriptionEvent,
        rules: &WebSubRules,
        now: Time,
    ) -> Option<Self> {
        // A hub may verify or deny before it answers the request; its answer is then old news.
        let waiting = self.attempts > 0;
        match event {
            SubscriptionEvent::Wanted(wanted) if wanted == self.wanted => {}
            SubscriptionEvent::Wanted(wanted) => {
                self.wanted = wanted;
                return self.release(now);
            }
            SubscriptionEvent::Checked { began, offer, oldest_new_post } => {
                self.judge_hub(began, oldest_new_post, rules, now);
                return self.on_offer(offer, now);
            }
            SubscriptionEvent::CallbackMoved => return self.release(now),
            SubscriptionEvent::Requesting(callback) => self.on_request(callback, rules, now),
            SubscriptionEvent::Exposing => {
                if let Some(callback) = &mut self.callback {
                    callback.exposed = true;
                }
            }
            SubscriptionEvent::Accepted if waiting => {
                self.error = None;
                self.ask_again(rules.back_off(self.attempts).max(rules.verify_wait), now);
            }
            SubscriptionEvent::Failed(error) if waiting => {
                self.error = Some(error);
                self.ask_again(rules.back_off(self.attempts), now);
            }
            SubscriptionEvent::Accepted | SubscriptionEvent::Failed(_) => {}
            SubscriptionEvent::Verified(lease) => {
                self.on_lease(lease.unwrap_or(rules.lease), rules, now)
            }
            SubscriptionEvent::Denied(reason) => self.on_denial(reason, rules, now),
            SubscriptionEvent::Pushed => self.unreliable = false,
            SubscriptionEvent::Notified => {
                self.unreliable = false;
                self.notified = Some(now);
            }
        }
        None
    }

    /// A post that the hub announced without bringing it is not held against it.
    fn judge_hub(&mut self, began: Time, oldest_new: Option<Time>, rules: &WebSubRules, now: Time) {
        let overdue = oldest_new.is_some_and(|post| now.since(post) > rules.missed_after);
        self.unreliable |= overdue && self.notified.is_none() && self.has_lease(now);
        self.notified = self.notified.filter(|&notified| notified > began);
    }

    fn on_offer(&mut self, offer: HubOffer, now: Time) -> Option<Self> {
        let offer = offer.keeping(&self.offer.hub);
        let changed = offer.hub != self.offer.hub || offer.topic != self.offer.topic;
        let left = if changed { self.release(now) } else { None };
        self.offer = offer;
        left
    }

    /// The next try is set before the request goes out, in case this process dies.
    fn on_request(&mut self, callback: Callback, rules: &WebSubRules, now: Time) {
        if self.attempts > 0 && !self.has_lease(now) && !self.offer.spare_hubs.is_empty() {
            self.offer.turn_to_next_hub();
            // No hub learns the secret of another.
            self.callback = None;
        }
        self.callback.get_or_insert(callback);
        self.attempts = self.attempts.saturating_add(1);
        self.ask_again(rules.back_off(self.attempts), now);
    }

    fn on_lease(&mut self, lease: Duration, rules: &WebSubRules, now: Time) {
        self.lease_end = Some(now + lease);
        if lease.is_zero() {
            // Renewing that at once would never end, so the back-off goes on.
            return;
        }
        self.attempts = 0;
        self.denied = false;
        self.error = None;
        self.next_request = now + rules.renew_after(lease).max(SHORTEST_WAIT);
    }

    /// <https://www.w3.org/TR/websub/#subscription-validation>
    fn on_denial(&mut self, reason: Note, rules: &WebSubRules, now: Time) {
        self.start_over(now);
        if self.offer.spare_hubs.is_empty() {
            self.denied = true;
            self.error = Some(reason);
            self.ask_again(rules.denied_wait, now);
        } else {
            self.offer.hub = self.offer.spare_hubs.remove(0);
        }
    }

    /// While a lease lasts, the wait is at most half of what is left of it.
    fn ask_again(&mut self, wait: Duration, now: Time) {
        let half_left = self.lease_end.map_or(Duration::ZERO, |end| end.since(now) / 2);
        let wait = if half_left >= SHORTEST_WAIT { wait.min(half_left) } else { wait };
        self.next_request = now + wait.max(SHORTEST_WAIT);
    }

    /// Without a lease there is nothing to tell the hub: its verification will be turned down.
    fn release(&mut self, now: Time) -> Option<Self> {
        let leaving = self.has_lease(now).then(|| Self {
            mode: HubMode::Unsubscribe,
            callback: self.callback.clone(),
            lease_end: self.lease_end,
            ..Self::new(self.offer.clone(), now)
        });
        self.start_over(now);
        leaving
    }

    fn start_over(&mut self, now: Time) {
        *self = Self { wanted: self.wanted, ..Self::new(self.offer.clone(), now) };
    }
}
