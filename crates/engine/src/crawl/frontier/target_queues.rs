//! Which sites have targets waiting, and whose are handed out next.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mannerly_store::crawls::targets::QueueName;

use crate::crawl::batch::ROWS_PER_STEP;

/// So many sites are checked at once.
const MOST_ACTIVE: usize = 1000;
/// How many of one site's targets are out at once.
const OWN_WINDOW: usize = 1024;
const OUTSIDE_WINDOW: usize = 64;

#[derive(Default)]
pub(super) struct TargetQueues {
    /// How many targets each queue has, of those that have none handed out.
    dormant: BTreeMap<QueueName, u64>,
    active: BTreeMap<QueueName, Cursor>,
    /// The queue of each target that is out, by its position.
    handed_out: HashMap<i64, QueueName>,
    /// Those that wait, and those that are out.
    left: u64,
    own_left: u64,
}

#[derive(Default)]
struct Cursor {
    read_to: i64,
    waiting: u64,
    handed_out: usize,
}

impl TargetQueues {
    pub fn left(&self) -> u64 {
        self.left
    }

    pub fn has_own(&self) -> bool {
        self.own_left > 0
    }

    pub fn add(&mut self, queue: QueueName, targets: u64) {
        self.left += targets;
        self.own_left += if queue.is_outside { 0 } else { targets };
        match self.active.get_mut(&queue) {
            Some(cursor) => cursor.waiting += targets,
            None => *self.dormant.entry(queue).or_default() += targets,
        }
    }

    /// The queues to read from, each with the position to read after, and how many to take.
    /// Also returns whether more would follow, if one write had room.
    pub fn refills(
        &mut self,
        may_start: impl Fn(&QueueName) -> bool,
    ) -> (Vec<(QueueName, i64, usize)>, bool) {
        self.active.retain(|_, cursor| cursor.waiting > 0 || cursor.handed_out > 0);
        // The audited site's queues come first, and wait for no outside site.
        let mut room = MOST_ACTIVE.saturating_sub(self.active.len());
        let candidates = self.dormant.keys().filter(|queue| may_start(queue));
        let has_room = |queue: &&QueueName| {
            let has_room = !queue.is_outside || room > 0;
            room = room.saturating_sub(1);
            has_room
        };
        for queue in candidates.take_while(has_room).cloned().collect::<Vec<_>>() {
            let waiting = self.dormant.remove(&queue).unwrap_or_default();
            self.active.insert(queue, Cursor { waiting, ..Cursor::default() });
        }

        let mut rows = 0;
        let refills = self.active.iter().filter_map(|(queue, cursor)| {
            let wanted = cursor.wanted(queue)?;
            Some((queue.clone(), cursor.read_to, wanted))
        });
        let fits = |(.., wanted): &(QueueName, i64, usize)| {
            rows += wanted;
            rows <= ROWS_PER_STEP
        };
        let refills = refills.take_while(fits).collect();
        (refills, rows > ROWS_PER_STEP)
    }

    pub fn mark_handed_out(&mut self, queue: QueueName, position: i64) {
        if let Some(cursor) = self.active.get_mut(&queue) {
            cursor.read_to = position;
            cursor.waiting -= 1;
            cursor.handed_out += 1;
            self.handed_out.insert(position, queue);
        }
    }

    pub fn mark_returned(&mut self, position: i64) {
        let Some(queue) = self.handed_out.remove(&position) else { return };
        self.left -= 1;
        self.own_left -= u64::from(!queue.is_outside);
        if let Some(cursor) = self.active.get_mut(&queue) {
            cursor.handed_out -= 1;
        }
    }
}

impl Cursor {
    fn wanted(&self, queue: &QueueName) -> Option<usize> {
        let window = if queue.is_outside { OUTSIDE_WINDOW } else { OWN_WINDOW };
        let waiting = usize::try_from(self.waiting).unwrap_or(usize::MAX);
        (waiting > 0 && self.handed_out <= window / 2)
            .then(|| waiting.min(window - self.handed_out))
    }
}
