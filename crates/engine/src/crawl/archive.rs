//! The WARC file of a crawl.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use mannerly_fetch::{Body, Response};
use mannerly_formats::warc::{self, Exchange};
use mannerly_policy::{Note, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use url::Url;

use crate::{Error, Result};

/// By this a resumed crawl finds its file, and knows that no other has taken its place.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ArchiveId {
    path: PathBuf,
    first_record: Vec<u8>,
}

impl ArchiveId {
    /// Creates the file, or empties it.
    pub fn create(path: &Path, at: Time, user_agent: &str) -> Result<Self> {
        let create = || {
            let software = concat!("Mannerly/", env!("CARGO_PKG_VERSION"));
            let fields = [("software", software), ("http-header-user-agent", user_agent)];
            let id = Self { path: path::absolute(path)?, first_record: warc::info(at, &fields)? };
            id.path.to_str().ok_or_else(|| io::Error::other("its name is not UTF-8"))?;
            std::fs::write(path, &id.first_record).map(|()| id)
        };
        create().map_err(|cause| unwritable(path, &cause))
    }
}

pub(super) struct Archive {
    path: PathBuf,
    file: File,
    /// The length in whole records, or why the last could not be written.
    length: Mutex<io::Result<u64>>,
}

impl Archive {
    /// Drops what follows the `saved` bytes: a kill may have torn it, and its pages are pending.
    pub fn open(id: &ArchiveId, saved: u64) -> Result<Self> {
        let open = || {
            let mut file =
                OpenOptions::new().read(true).append(true).create(true).open(&id.path)?;
            let (found, first) = (file.metadata()?.len(), id.first_record.len() as u64);
            let length = if found == 0 {
                file.write_all(&id.first_record)?;
                first
            } else if found >= saved && starts_with(&mut file, &id.first_record)? {
                file.set_len(saved.max(first))?;
                saved.max(first)
            } else {
                let cause = "it is no longer this crawl's; move it away, and a new one is begun";
                return Err(io::Error::other(cause));
            };
            Ok(Self { path: id.path.clone(), file, length: Mutex::new(Ok(length)) })
        };
        open().map_err(|cause| unwritable(&id.path, &cause))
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
            let records = exchange.records();
            let mut length = self.length.lock();
            if let Ok(before) = *length {
                *length = records.and_then(|records| {
                    (&self.file).write_all(&records).map(|()| before + records.len() as u64)
                });
            }
        })
        .await;
    }

    /// Puts the records so far on disk, and returns their length.
    pub async fn sync(self: Arc<Self>) -> Result<u64> {
        let path = self.path.clone();
        let sync = spawn_blocking(move || {
            let length = self
                .length
                .lock()
                .as_ref()
                .copied()
                .map_err(|e| io::Error::other(e.to_string()))?;
            self.file.sync_data().map(|()| length)
        });
        sync.await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|cause| unwritable(&path, &cause))
    }
}

fn starts_with(file: &mut File, start: &[u8]) -> io::Result<bool> {
    let mut found = Vec::new();
    file.seek(SeekFrom::Start(0))?;
    file.take(start.len() as u64).read_to_end(&mut found)?;
    Ok(found == start)
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot write the WARC file {}: {cause}", path.display());
    Error::Failed(Note::new("warc_unwritable", message))
}
