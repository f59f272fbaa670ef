//! Signals.

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{Failure, Status};

/// A token that the first signal cancels, so that the job can save its work. The second one ends
/// the process at once. Until this is called, a signal has its usual effect.
pub fn token() -> Result<CancellationToken, Failure> {
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut terminate = listen(SignalKind::terminate())?;
    let token = CancellationToken::new();
    let signalled = token.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if signalled.is_cancelled() {
                std::process::exit(Status::Interrupted as i32);
            }
            signalled.cancel();
        }
    });
    Ok(token)
}

/// A write past `ulimit -f` then fails like one to a full disk, and does not kill the process.
pub fn outlive_file_size_limit() -> Result<(), Failure> {
    listen(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map(drop)
}

fn listen(kind: SignalKind) -> Result<Signal, Failure> {
    signal(kind).map_err(|error| Failure::failed(format_args!("cannot catch signals: {error}")))
}
