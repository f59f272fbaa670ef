//! The WARC file of a crawl. It is not touched before there is a first response to put in it.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use mannerly_fetch::{Body, Response};
use mannerly_formats::warc::{self, Exchange, Redaction};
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
const TELLING_BYTES: usize = 4096;

/// By this a resumed crawl finds its file, and knows that no other has taken its place.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ArchiveId {
    path: PathBuf,
    first_record: Vec<u8>,
    /// The hash of the start of the file that was at `path` when the crawl was made.
    replaces: Option<u64>,
}

/// What is at an archive's path.
enum Found {
    /// Nothing, an empty file, or the file that the crawl is to replace.
    Replaceable,
    Ours,
}

impl ArchiveId {
    /// Makes sure that the file can be written, and leaves it as it is.
    pub fn new(path: &Path, at: Time, user_agent: &str) -> Result<Self> {
        let new = || {
            let path = path::absolute(path)?;
            path.to_str().ok_or_else(|| io::Error::other("its name is not UTF-8"))?;
            let software = concat!("Mannerly/", env!("CARGO_PKG_VERSION"));
            let fields = [("software", software), ("http-header-user-agent", user_agent)];
            let replaces = match open_existing(&path)? {
                Some(file) => {
                    // This fails for another user's file, which could not be made private.
                    file.set_permissions(file.metadata()?.permissions())?;
                    Some(xxh3_64(&start_of(&file, TELLING_BYTES)?))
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

    fn identify(&self, file: &File, saved: u64) -> io::Result<Found> {
        let start = start_of(file, TELLING_BYTES.max(self.first_record.len()))?;
        let telling = &start[..start.len().min(TELLING_BYTES)];
        if start.starts_with(&self.first_record) && file.metadata()?.len() >= saved {
            Ok(Found::Ours)
        } else if start.is_empty() || (saved == 0 && self.replaces == Some(xxh3_64(telling))) {
            Ok(Found::Replaceable)
        } else {
            let cause = "it is no longer this crawl's; move it away, and a new one is begun";
            Err(io::Error::other(cause))
        }
    }

    /// Drops what follows the `saved` bytes: a kill may have torn it, and its pages are pending.
    fn reopen(&self, saved: u64) -> io::Result<State> {
        let Some(file) = open_existing(&self.path)? else { return Ok(State::Untouched) };
        match self.identify(&file, saved)? {
            Found::Replaceable => Ok(State::Untouched),
            Found::Ours => {
                let length = saved.max(self.first_record.len() as u64);
                file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
                file.set_len(length)?;
                Ok(State::Open { file: Arc::new(file), length })
            }
        }
    }

    /// Creates the file or empties it, and writes the first record.
    fn begin(&self) -> io::Result<State> {
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true).mode(OWNER_ONLY);
        let mut file = options.open(&self.path)?;
        self.identify(&file, 0)?;
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.set_len(0)?;
        file.write_all(&self.first_record)?;
        Ok(State::Open { file: Arc::new(file), length: self.first_record.len() as u64 })
    }
}

pub(super) struct Archive {
    id: ArchiveId,
    redaction: Redaction,
    state: Mutex<State>,
}

enum State {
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
    pub async fn add(self: Arc<Self>, url: Url, at: Time, response: Response) {
        let _ = spawn_blocking(move || {
            let Response { head, body } = response;
            let exchange = Exchange {
                url: &url,
                at,
                address: head.remote.map(|remote| remote.ip()),
                sent: &head.sent.unwrap_or_default(),
                status: head.status,
                received: &head.headers,
                body: if let Body::Read(bytes) = &body { Some(bytes) } else { None },
            };
            let records = exchange.records(&self.redaction);
            let mut state = self.state.lock();
            if let Err(cause) = records.and_then(|records| self.append(&mut state, &records)) {
                *state = State::Failed(cause);
            }
        })
        .await;
    }

    fn append(&self, state: &mut State, records: &[u8]) -> io::Result<()> {
        if matches!(state, State::Untouched) {
            *state = self.id.begin()?;
        }
        if let State::Open { file, length } = state {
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
                State::Untouched => return Ok(0),
                State::Open { file, length } => (file.clone(), *length),
                State::Failed(cause) => return Err(io::Error::other(cause.to_string())),
            };
            file.sync_data().map(|()| length)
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
