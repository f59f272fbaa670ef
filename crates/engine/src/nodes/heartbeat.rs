//! The one write by which a node renews its lease and moves toward its share.

use std::time::Duration;

use mannerly_policy::nodes::{Partitions, share};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Result, Tx, nodes};

pub(super) struct Heartbeat {
    pub node: ProcessId,
    pub lease: Option<Duration>,
    pub leaving: bool,
    pub evicts: bool,
    /// Partitions in which the node's work has ended, and whose pauses it has stored.
    pub vacated: Partitions,
}

pub(super) struct Assignment {
    /// The partitions that the node holds, and is to keep.
    pub share: Partitions,
    /// Those that it is to give up.
    pub surplus: Partitions,
    pub is_leader: bool,
    pub evicted: Vec<ProcessId>,
}

impl Heartbeat {
    pub(super) fn write(&self, tx: &Tx) -> Result<Assignment> {
        nodes::renew(tx, self.node, self.lease, self.leaving)?;
        nodes::release(tx, self.node, self.vacated)?;
        let evicted = if self.evicts { nodes::evict_expired(tx)? } else { Vec::new() };

        let all = nodes::list(tx)?;
        let staying: Vec<_> = all.iter().filter(|node| !node.leaving).map(|node| node.id).collect();
        let (held, free) = nodes::held_and_free(tx, self.node)?;
        let share = share(&self.node, &staying, held, free);
        nodes::take(tx, self.node, share.without(held))?;

        // Ids only grow, so the oldest node stays so until it has left or is evicted.
        let is_leader = all.first().is_some_and(|oldest| oldest.id == self.node);
        Ok(Assignment { share, surplus: held.without(share), is_leader, evicted })
    }
}
