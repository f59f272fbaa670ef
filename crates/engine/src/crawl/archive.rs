//! The WARC file of a crawl. It is not touched before there is a first response to put in it.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use mannerly_fetch::{Body, Head, Response};
use mannerly_formats::warc::{self, Redaction, WarcExchange};
use mannerly_policy::{Note, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// Pages behind a login are for the operator alone.
const OWNER_ONLY: u32 = 0o600;
/// Enough of a file to tell it from another: a WARC's first record has a random id.
const IDENTIFYING_BYTES: usize = 4096;

/// By this a resumed crawl finds its file, and knows that no other has taken its place.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ArchiveId {
    path: PathBuf,
    first_record: Vec<u8>,
    /// The hash of the start of the file that was at `path` when the crawl was made.
    replaces: Option<u64>,
}

impl ArchiveId {
    /// Makes sure that the file can be written, and leaves it as it is.
    pub fn new(path: &Path, at: Time, user_agent: &str) -> Result<Self> {
        let new = || {
            let path = path::absolute(path)?;
            if path.to_str().is_none() {
                return Err(io::Error::other("its name is not UTF-8"));
            }
            let software = concat!("Mannerly/", env!("CARGO_PKG_VERSION"));
            let fields = [("software", software), ("http-header-user-agent", user_agent)];
            let replaces = match open_existing(&path)? {
                Some(file) => {
                    // This fails for another user's file, which could not be made private.
                    file.set_permissions(file.metadata()?.permissions())?;
                    Some(xxh3_64(&start_of(&file, IDENTIFYING_BYTES)?))
                }
                None => {
                    tempfile::tempfile_in(path.parent().unwrap_or(&path))?;
                    None
                }
            };
            Ok(Self { path, first_record: warc::info(at, &fields)?, replaces })
        };
        new().map_err(|cause| unwritable(path, &cause))
    }

    /// False for an empty file or the one that the crawl is to replace, and an error for any other.
    fn is_ours(&self, file: &File, saved: u64) -> io::Result<bool> {
        let start = start_of(file, IDENTIFYING_BYTES.max(self.first_record.len()))?;
        let identifying = &start[..start.len().min(IDENTIFYING_BYTES)];
        if start.starts_with(&self.first_record) && file.metadata()?.len() >= saved {
            Ok(true)
        } else if start.is_empty() || (saved == 0 && self.replaces == Some(xxh3_64(identifying))) {
            Ok(false)
        } else {
            let cause = "it is no longer this crawl's; move it away, and a new one is begun";
            Err(io::Error::other(cause))
        }
    }

    /// Drops what follows the `saved` bytes: a kill may have torn it, and its pages are pending.
    fn reopen(&self, saved: u64) -> io::Result<ArchiveState> {
        let Some(file) = open_existing(&self.path)? else { return Ok(ArchiveState::Untouched) };
        if !self.is_ours(&file, saved)? {
            return Ok(ArchiveState::Untouched);
        }
        let length = saved.max(self.first_record.len() as u64);
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.set_len(length)?;
        Ok(ArchiveState::Open { file: Arc::new(file), length })
    }

    /// Creates the file or empties it, and writes the first record.
    fn begin(&self) -> io::Result<ArchiveState> {
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true).mode(OWNER_ONLY);
        let mut file = options.open(&self.path)?;
        // Fails if another file has taken its place.
        self.is_ours(&file, 0)?;
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.set_len(0)?;
        file.write_all(&self.first_record)?;
        Ok(ArchiveState::Open { file: Arc::new(file), length: self.first_record.len() as u64 })
    }
}

pub(super) struct Archive {
    id: ArchiveId,
    redaction: Redaction,
    state: Mutex<ArchiveState>,
}

enum ArchiveState {
    Untouched,
    /// The length is that of the whole records.
    Open {
        file: Arc<File>,
        length: u64,
    },
    Failed(io::Error),
}

impl Archive {
    pub fn open(id: &ArchiveId, saved: u64, redaction: Redaction) -> Result<Self> {
        let state = id.reopen(saved).map_err(|cause| unwritable(&id.path, &cause))?;
        Ok(Self { id: id.clone(), redaction, state: Mutex::new(state) })
    }

    /// An error is kept for [`Archive::sync`], so the page is never saved as fetched.
    pub async fn add(self: Arc<Self>, url: Url, at: Time, response: &Response) {
        let Head { status, remote, .. } = response.head;
        let sent = response.head.sent.clone().unwrap_or_default();
        let received = response.head.headers.clone();
        let body = if let Body::Read(bytes) = &response.body { Some(bytes.clone()) } else { None };
        let _ = spawn_blocking(move || {
            let exchange = WarcExchange {
                url: &url,
                at,
                address: remote.map(|remote| remote.ip()),
                sent: &sent,
                status,
                received: &received,
                body: body.as_deref(),
            };
            let records = exchange.records(&self.redaction);
            let mut state = self.state.lock();
            if let Err(cause) = records.and_then(|records| self.append(&mut state, &records)) {
                *state = ArchiveState::Failed(cause);
            }
        })
        .await;
    }

    fn append(&self, state: &mut ArchiveState, records: &[u8]) -> io::Result<()> {
        if matches!(state, ArchiveState::Untouched) {
            *state = self.id.begin()?;
        }
        if let ArchiveState::Open { file, length } = state {
            file.write_all(records)?;
            *length += records.len() as u64;
        }
        Ok(())
    }

    /// Puts the records so far on disk, and returns their length.
    pub async fn sync(self: Arc<Self>) -> Result<u64> {
        let path = self.id.path.clone();
        let sync = spawn_blocking(move || {
            let (file, length) = match &*self.state.lock() {
                ArchiveState::Untouched => return Ok(0),
                ArchiveState::Open { file, length } => (file.clone(), *length),
                ArchiveState::Failed(cause) => return Err(io::Error::other(cause.to_string())),
            };
            file.sync_data()?;
            Ok(length)
        });
        sync.await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|cause| unwritable(&path, &cause))
    }
}

fn open_existing(path: &Path) -> io::Result<Option<File>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => OpenOptions::new().read(true).append(true).open(path).map(Some),
    }
}

/// For a file that has just been opened.
fn start_of(file: &File, bytes: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(bytes as u64).read_to_end(&mut start)?;
    Ok(start)
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot write the WARC file {}: {cause}", path.display());
    Error::Failed(Note::new("warc_unwritable", message))
}
