//! A line on standard error that is redrawn while a job runs, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

use super::printable;

const REDRAW: Duration = Duration::from_millis(200);

/// Runs `job`, asking `describe` for the line's text a few times a second.
pub async fn during<T>(job: impl Future<Output = T>, describe: impl Fn() -> String) -> T {
    let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let mut redraw = tokio::time::interval(REDRAW);
    let mut job = std::pin::pin!(job);
    loop {
        tokio::select! {
            result = &mut job => return result,
            _ = redraw.tick(), if !line.is_hidden() => {
                line.set_message(printable(&describe()));
                line.tick();
            }
        }
    }
}
