//! Gets checks into the database: many in one write, and a long document in several.

use std::sync::Arc;

use mannerly_store::checks::Check;
use mannerly_store::{Error, Result};

use super::record::CheckRecord;
use super::spacing::WriteSpacing;
use super::write::{CheckWrite, WriteEnd, write_all};
use crate::batcher::Batcher;
use crate::feeds::FeedContext;
use crate::feeds::intake::{Changes, Comparer, Intake};

/// Checks and entries together.
const ROWS_PER_WRITE: usize = 600;

#[derive(Clone)]
pub(super) struct Recorder {
    context: FeedContext,
    intake: Intake,
    comparer: Comparer,
    writes: Batcher<CheckWrite, WriteEnd>,
}

impl Recorder {
    pub fn new(context: FeedContext, intake: Intake, comparer: Comparer) -> Self {
        let shared = (context.clone(), Arc::new(WriteSpacing::default()));
        let writes = Batcher::new(ROWS_PER_WRITE, move |writes| {
            let (context, spacing) = shared.clone();
            async move { write_batch(&context, &spacing, writes).await }
        });
        Self { context, intake, comparer, writes }
    }

    /// `None` if the feed has been moved, merged or erased since it was read.
    pub async fn record(
        &self,
        record: CheckRecord,
        mut changes: Option<Changes>,
    ) -> Result<Option<Check>> {
        let _waiting = self.intake.count_waiting();
        let record = Arc::new(record);
        let document = changes.as_ref().map(|changes| (changes.parsed.clone(), changes.coverage));
        let mut earlier = None;
        loop {
            let step = changes.as_mut().and_then(Changes::take_step);
            let is_last = step.is_none();
            let write = CheckWrite {
                record: record.clone(),
                changes: if is_last { changes.take() } else { step },
                earlier,
                is_last,
            };
            let end = self.write(write).await?;
            self.intake.momentum.moved();
            match end {
                WriteEnd::Recorded(check) => {
                    // New readers, or the first post after a quiet time, may bring a check forward.
                    if record.merging.is_some() || record.is_push() {
                        self.context.schedule_changed.notify_one();
                    }
                    return Ok(Some(check));
                }
                WriteEnd::Obsolete => return Ok(None),
                WriteEnd::StepStored { applied, entries, feed_version } => {
                    earlier = Some(applied);
                    if let Some(rest) = &mut changes {
                        rest.step_stored(entries, feed_version);
                    }
                }
                WriteEnd::Stale => {
                    drop(changes.take());
                    if let Some((parsed, coverage)) = &document {
                        let again =
                            self.intake.compare(&self.comparer, record.id, parsed, *coverage);
                        changes = Some(again.await?);
                    }
                }
            }
        }
    }

    async fn write(&self, write: CheckWrite) -> Result<WriteEnd> {
        if write.is_last && write.record.merging.is_some() {
            // A merge moves subscribers, so it takes its turn with the writes that add them.
            let mut ends = self.context.write(move |tx| write_all(tx, &[write])).await?;
            return ends.pop().ok_or_else(|| Error::Other("a check was not written".to_owned()));
        }
        let rows = write.rows();
        self.writes.submit(write, rows).await
    }
}

async fn write_batch(
    context: &FeedContext,
    spacing: &WriteSpacing,
    writes: Vec<CheckWrite>,
) -> Result<Vec<WriteEnd>> {
    let rows = writes.iter().map(CheckWrite::rows).sum();
    let has_entries = rows > writes.len();
    let write = context.write_yielding(move |tx| write_all(tx, &writes));
    if has_entries && context.store.location().is_shared() {
        spacing.run(rows, write).await
    } else {
        write.await
    }
}
