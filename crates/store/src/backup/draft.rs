//! A file that only its owner can read, and that gets its name once it is whole.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::NamedTempFile;

const OPEN_FILES: &str = "/proc/self/fd";
const CHUNK_BYTES: u64 = 8 << 20;

/// An empty file in the target's folder, whose name says what it is.
pub(super) fn beside(target: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix("mannerly-backup-")
        .suffix(".partial")
        .tempfile_in(folder(target))
}

/// Moves the contents to a new file at an absolute path. A file that has lost its name cannot
/// simply be given another.
pub(super) fn publish(contents: &File, target: &Path) -> io::Result<()> {
    if let Some(draft) = never_named(folder(target)) {
        move_contents(contents, &draft)?;
        let handle = format!("{OPEN_FILES}/{}", draft.as_raw_fd());
        linkat(CWD, handle, CWD, target, AtFlags::SYMLINK_FOLLOW)?;
    } else {
        let draft = beside(target)?;
        move_contents(contents, draft.as_file())?;
        draft.persist_noclobber(target)?;
    }
    File::open(folder(target))?.sync_all()
}

fn folder(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// `None` where the file system has no such files.
#[cfg(target_os = "linux")]
fn never_named(folder: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags, open};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = open(folder, flags, Mode::RUSR | Mode::WUSR).ok()?;
    Path::new(OPEN_FILES).exists().then(|| file.into())
}

#[cfg(not(target_os = "linux"))]
fn never_named(_folder: &Path) -> Option<File> {
    None
}

/// From the end, so that one file shrinks as the other grows, and the disk needs room for one.
fn move_contents(from: &File, to: &File) -> io::Result<()> {
    let mut chunk = Vec::new();
    let mut end = from.metadata()?.len();
    while end > 0 {
        let start = end.saturating_sub(CHUNK_BYTES);
        chunk.resize((end - start) as usize, 0);
        from.read_exact_at(&mut chunk, start)?;
        from.set_len(start)?;
        to.write_all_at(&chunk, start)?;
        end = start;
    }
    to.sync_all()
}
