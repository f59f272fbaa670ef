//! A locked file beside the database for each process that is alive.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::ids::ProcessId;
use crate::{Error, Result};

pub(super) struct ProcessLocks {
    database: PathBuf,
    own: RefCell<BTreeMap<ProcessId, LockFile>>,
}

struct LockFile {
    path: PathBuf,
    _file: File,
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl ProcessLocks {
    pub(super) fn beside(database: PathBuf) -> Self {
        Self { database, own: RefCell::default() }
    }

    /// It never waits. An id whose write was undone is given out again, so its lock may be held.
    pub(super) fn hold(&self, process: ProcessId) -> Result<()> {
        let mut own = self.own.borrow_mut();
        let Entry::Vacant(vacant) = own.entry(process) else { return Ok(()) };
        let path = self.path(process);
        let file = File::create(&path).map_err(|error| lock_error(&path, &error))?;
        file.try_lock().map_err(|error| lock_error(&path, &error.into()))?;
        vacant.insert(LockFile { path, _file: file });
        Ok(())
    }

    pub(super) fn release(&self, process: ProcessId) {
        self.own.borrow_mut().remove(&process);
    }

    pub(super) fn own(&self) -> Vec<ProcessId> {
        self.own.borrow().keys().copied().collect()
    }

    pub(super) fn is_held(&self, process: ProcessId) -> Result<bool> {
        let path = self.path(process);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => file.map_err(|error| lock_error(&path, &error))?,
        };
        match file.try_lock_shared() {
            Ok(()) => {
                // Its process is dead, so the file is removed.
                drop(LockFile { path, _file: file });
                Ok(false)
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(lock_error(&path, &error)),
        }
    }

    fn path(&self, process: ProcessId) -> PathBuf {
        self.database.with_added_extension(format!("process-{process}"))
    }
}

fn lock_error(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::StorageFull => Error::Full,
        _ => Error::Other(format!("cannot lock {}: {error}", path.display())),
    }
}
