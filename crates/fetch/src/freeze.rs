//! Notices that the process stood still during a request: it was stopped, or its machine slept.

use std::pin::Pin;
use std::time::Duration;

use mannerly_policy::SECOND;
use tokio::time::{Instant, timeout};

use crate::{Body, Clock, Error, Response};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A shorter time between two looks is only a busy machine.
const SHORTEST_FREEZE: Duration = Duration::from_millis(1500);
/// Servers and resolvers do not give up on us sooner.
const PATIENCE_OF_OTHERS: Duration = SECOND.saturating_mul(5);
/// The monotonic clock may stop while the machine sleeps. The system's clock does not, but it may
/// be set, so only a longer gap counts.
const LONGEST_SYSTEM_GAP: Duration = SECOND.saturating_mul(30);

/// Gives [`Error::Frozen`] for a request whose failure a freeze can explain, so that it is made
/// again. Its timeouts ran on while nobody was listening.
pub(crate) async fn excusing(
    mut request: Pin<&mut impl Future<Output = Result<Response, Error>>>,
) -> Result<Response, Error> {
    // Gaps are not added up: a process that is only slow still hears a server that answers.
    let mut longest_gap = Duration::ZERO;
    let sent = loop {
        let (looked, looked_at) = (Instant::now(), Clock::system().now());
        let sent = timeout(LOOK_EVERY, request.as_mut()).await;
        let system_gap = Clock::system().now().since(looked_at);
        let gap = if system_gap > LONGEST_SYSTEM_GAP { system_gap } else { looked.elapsed() };
        longest_gap = longest_gap.max(gap);
        if let Ok(sent) = sent {
            break sent;
        }
    };
    match &sent {
        Err(error) | Ok(Response { body: Body::Failed(error), .. })
            if explains(longest_gap, error) =>
        {
            Err(Error::Frozen)
        }
        _ => sent,
    }
}

fn explains(gap: Duration, error: &Error) -> bool {
    match error {
        Error::Timeout { limit, .. } | Error::BodyTimeout { limit, .. } => {
            gap > SHORTEST_FREEZE.max(*limit / 4)
        }
        _ => error.is_network() && gap > PATIENCE_OF_OTHERS,
    }
}
