//! Keeps the write-ahead log short when several processes write without a break.
//!
//! SQLite starts the log over only if nobody has written during its last checkpoint. Two busy
//! processes never leave that chance, and the log would grow by all that they write.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

/// Twice the size that a log is cut to when it starts over.
const OVERGROWN: u64 = 128 << 20;
/// Writers wait meanwhile, and a reader such as a backup may take minutes.
const WAIT_FOR_READERS: Duration = Duration::from_millis(200);

pub(super) struct WalTrimmer {
    database: PathBuf,
    longest: u64,
    next_try: Cell<Instant>,
}

impl WalTrimmer {
    pub(super) fn beside(database: &Path) -> Self {
        let next_try = Cell::new(Instant::now());
        Self { database: database.to_owned(), longest: OVERGROWN, next_try }
    }

    /// To be called between writes. It takes a fifth of the time at most.
    pub(super) fn trim(&self) -> rusqlite::Result<()> {
        let began = Instant::now();
        if began < self.next_try.get() || self.size() <= self.longest {
            return Ok(());
        }
        let impatient =
            Connection::open_with_flags(&self.database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        impatient.busy_timeout(WAIT_FOR_READERS)?;
        let restarted = impatient.query_row("PRAGMA wal_checkpoint(RESTART)", [], |_| Ok(()));
        self.next_try.set(began + 5 * began.elapsed());
        restarted
    }

    fn size(&self) -> u64 {
        let mut log = self.database.as_os_str().to_owned();
        log.push("-wal");
        fs::metadata(log).map_or(0, |log| log.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_has_grown_too_long_starts_over() {
        const MB: u64 = 1_000_000;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("database");
        let connection = super::super::connect(&path).unwrap();
        connection.execute_batch("CREATE TABLE blobs (bytes BLOB)").unwrap();
        for _ in 0..6 {
            let trimmer = WalTrimmer { longest: 2 * MB, ..WalTrimmer::beside(&path) };
            trimmer.trim().unwrap();
            connection.execute("INSERT INTO blobs VALUES (zeroblob(1000000))", []).unwrap();
            assert!((MB..3 * MB).contains(&trimmer.size()), "{}", trimmer.size());
        }
    }
}
