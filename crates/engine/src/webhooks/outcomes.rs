//! The ends of one receiver's attempts, gathered to be stored in one write.

use mannerly_policy::{Note, Time};
use mannerly_store::webhooks::deliveries::{self, Delivery};
use mannerly_store::webhooks::{self, WebhookId};
use mannerly_store::{Result, Tx};

use super::attempt::AttemptEnd;
use crate::events::EventPosition;

#[derive(Default)]
pub(super) struct AttemptOutcomes {
    finished: Vec<EventPosition>,
    postponed: Vec<(Delivery, Time)>,
    /// What the latest request came to.
    latest: Option<std::result::Result<(), Note>>,
    pub is_receiver_gone: bool,
}

impl AttemptOutcomes {
    pub fn add(&mut self, delivery: Delivery, end: AttemptEnd) {
        match end {
            AttemptEnd::Failed { retry: Some(at), .. } => self.postponed.push((delivery, at)),
            _ => self.finished.push(delivery.position),
        }
        self.is_receiver_gone |= matches!(end, AttemptEnd::Gone(_));
        match end {
            AttemptEnd::Obsolete => {}
            AttemptEnd::Delivered => self.latest = Some(Ok(())),
            AttemptEnd::Failed { error, .. } | AttemptEnd::Gone(error) => {
                self.latest = Some(Err(error));
            }
        }
    }

    /// The receiver must be locked.
    pub fn store(&self, tx: &Tx, webhook: WebhookId) -> Result<()> {
        deliveries::postpone(tx, &self.postponed)?;
        deliveries::remove(tx, webhook, &self.finished)?;
        if let Some(latest) = &self.latest {
            webhooks::set_error(tx, webhook, latest.as_ref().err())?;
        }
        if self.is_receiver_gone {
            webhooks::disable(tx, webhook)?;
        }
        Ok(())
    }
}
