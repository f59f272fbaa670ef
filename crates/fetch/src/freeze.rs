//! Notices that the process stood still during a request: it was stopped, or its machine slept.

use std::pin::Pin;
use std::time::Duration;

use mannerly_policy::SECOND;
use tokio::time::{Instant, timeout};

use crate::{Body, Clock, Error, Response};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A longer time between two looks was a freeze.
const LONGEST_GAP: Duration = Duration::from_millis(1500);
/// The same by the system's clock, since the monotonic one may stop while the machine sleeps.
const LONGEST_SYSTEM_GAP: Duration = SECOND.saturating_mul(30);

/// Gives [`Error::Paused`] for a request that fails at the network after a freeze, so that it is
/// made again as if it had never been sent. Its timeouts ran on while nobody was listening.
pub(crate) async fn excusing(
    mut request: Pin<&mut impl Future<Output = Result<Response, Error>>>,
) -> Result<Response, Error> {
    let mut was_frozen = false;
    let sent = loop {
        let (looked, looked_at) = (Instant::now(), Clock::system().now());
        let sent = timeout(LOOK_EVERY, request.as_mut()).await;
        was_frozen |= looked.elapsed() > LONGEST_GAP
            || Clock::system().now().since(looked_at) > LONGEST_SYSTEM_GAP;
        if let Ok(sent) = sent {
            break sent;
        }
    };
    match &sent {
        Err(error) | Ok(Response { body: Body::Failed(error), .. })
            if was_frozen && error.is_network() =>
        {
            Err(Error::Paused)
        }
        _ => sent,
    }
}
