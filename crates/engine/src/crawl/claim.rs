use mannerly_policy::Note;
use mannerly_store::crawls::CrawlId;

use crate::Error;

pub(super) fn claim_lost(id: CrawlId) -> Error {
    Error::Conflict(Note::new("claim_lost", format!("another process has taken crawl {id} over")))
}
