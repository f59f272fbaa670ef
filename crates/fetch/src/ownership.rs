//! Which sites this process owns, when several nodes share them.

use mannerly_policy::Site;
use mannerly_policy::nodes::Partitions;
use tokio::sync::watch;
use tokio::time::Instant;

/// Which sites are this process's own, and until when it may ask any site at all. Other sites get
/// one request at a time. A process that is no node owns all of them, with no deadline.
pub struct SiteOwnership {
    partitions: watch::Sender<Partitions>,
    deadline: watch::Sender<Option<Instant>>,
}

impl Default for SiteOwnership {
    fn default() -> Self {
        Self { partitions: watch::Sender::new(Partitions::ALL), deadline: watch::Sender::new(None) }
    }
}

impl SiteOwnership {
    pub fn partitions(&self) -> watch::Receiver<Partitions> {
        self.partitions.subscribe()
    }

    pub fn owned(&self) -> Partitions {
        *self.partitions.borrow()
    }

    pub fn set_partitions(&self, partitions: Partitions) {
        self.partitions.send_if_modified(|own| std::mem::replace(own, partitions) != partitions);
    }

    pub fn set_deadline(&self, deadline: Option<Instant>) {
        self.deadline.send_replace(deadline);
    }

    pub fn owns(&self, site: &Site) -> bool {
        self.partitions.borrow().has(site)
    }

    /// Waits while the lease's deadline is past. This is checked last before a request is sent,
    /// because a process that was frozen resumes wherever it was.
    pub(crate) async fn wait_for_lease(&self) {
        let holds = |deadline: &Option<Instant>| deadline.is_none_or(|end| Instant::now() < end);
        if !holds(&self.deadline.borrow()) {
            // It fails only once the sender is gone.
            let _ = self.deadline.subscribe().wait_for(holds).await;
        }
    }
}
