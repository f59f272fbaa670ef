//! What each release in `tests/releases` could do, and wrote, still holds.
//!
//! With `MANNERLY_RECORD_RELEASE` set, these tests also record the version that is being built.

mod databases;
mod facts;
mod interface;
mod sample;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

fn is_recording() -> bool {
    env::var_os("MANNERLY_RECORD_RELEASE").is_some()
}

/// The file of this name in each release.
fn released(name: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder()).unwrap().map(|release| release.unwrap().path().join(name)).collect();
    // Another test may have yet to record it.
    files.retain(|file| file.exists() || !is_recording());
    assert!(!files.is_empty());
    files
}

/// Has `write` make the file, if this version is being recorded and lacks it.
fn record(name: &str, write: impl FnOnce(&Path)) {
    let release = folder().join(env!("CARGO_PKG_VERSION"));
    if is_recording() && !release.join(name).exists() {
        fs::create_dir_all(&release).unwrap();
        write(&release.join(name));
    }
}
