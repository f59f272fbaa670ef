//! A backup of a SQLite file. It holds credentials, so however the process ends, there is the
//! whole backup or nothing.

mod draft;
mod snapshot;

use std::path::Path;
use std::{fs, io, path};

use crate::Error;

/// Returns the size of the new file.
pub(crate) fn save(source: &Path, target: &Path) -> Result<u64, BackupError> {
    let target = path::absolute(target)?;
    let contents = snapshot::take(&path::absolute(source)?, draft::beside(&target)?)?;
    draft::publish(&contents, &target)?;
    Ok(fs::metadata(&target)?.len())
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BackupError {
    #[error(transparent)]
    Target(#[from] io::Error),
    #[error(transparent)]
    Source(Error),
}

impl From<Error> for BackupError {
    fn from(error: Error) -> Self {
        match error {
            Error::Full => Self::Target(io::Error::other("its disk is full; free some space")),
            Error::Disk(cause) => {
                Self::Target(io::Error::other(format!("a disk is full or failing ({cause})")))
            }
            error => Self::Source(error),
        }
    }
}
