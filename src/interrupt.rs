//! Signals.

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{CommandError, ExitStatus};

/// A token that the first signal cancels, so that the job can save its work. The second one ends
/// the process at once. Until this is called, a signal has its usual effect.
pub fn token() -> Result<CancellationToken, CommandError> {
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
                std::process::exit(ExitStatus::Interrupted as i32);
            }
            signalled.cancel();
        }
    });
    Ok(token)
}

/// A write past `ulimit -f` then fails like one to a full disk, and does not kill the process.
pub fn survive_file_size_limit() -> Result<(), CommandError> {
    listen(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map(drop)
}

fn listen(kind: SignalKind) -> Result<Signal, CommandError> {
    signal(kind)
        .map_err(|error| CommandError::failed(format_args!("cannot catch signals: {error}")))
}
