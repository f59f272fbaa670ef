//! Events are stored in the write that causes them. The event stream and the webhooks both follow
//! that [`Outbox`].

mod event;
mod outbox;

pub use event::Event;
pub use mannerly_store::events::{EventKind, EventPosition};
pub use outbox::{EventStream, Outbox};
