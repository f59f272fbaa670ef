//! Events are stored in the write that causes them. The event stream and the webhooks both follow
//! that [`Outbox`].

mod event;
mod feed_data;
mod outbox;

pub use event::Event;
pub(crate) use feed_data::FeedEventData;
pub use feed_data::{FeedFailing, FeedMerged, FeedMoved, FeedRecovered, MergedEntry};
pub use mannerly_store::events::{EventKind, EventPosition};
pub use outbox::{EventStream, Outbox};
