//! `mannerly crawls report`, and the files of `crawl --report`.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use clap::Args;
use mannerly_engine::crawl::{BaselineComparison, CrawlId, CrawlName, Crawls};
use mannerly_report::ReportFormat;
use serde_json::json;
use tempfile::NamedTempFile;

use super::findings::warn_unless_reviewed;
use super::names::ID_HELP;
use crate::exit::{CommandError, CommandResult};
use crate::output::Output;

/// The umask narrows it, as for any new file.
const NEW_FILE_MODE: u32 = 0o666;

#[derive(Args)]
pub struct ReportCommand {
    #[arg(help = ID_HELP)]
    id: CrawlName,
    /// Its ending gives the format: .html, .md, or .xml for JUnit
    file: PathBuf,
}

impl ReportCommand {
    pub async fn run(self, crawls: &Crawls, out: &mut Output) -> CommandResult {
        let file = ReportFile::check(&self.file)?;
        let id = crawls.named(self.id).await?;
        warn_unless_reviewed(&crawls.get(id).await?);
        file.write(crawls, id, None).await?;
        let name = self.file.to_string_lossy();
        let written = json!({"crawl": id, "file": name, "format": file.format});
        out.line(&written, format_args!("Wrote the report of crawl {id} to {name}"))
    }
}

/// A place where a report can be written.
pub struct ReportFile {
    path: PathBuf,
    format: ReportFormat,
}

impl ReportFile {
    /// Leaves an old report as it is, and makes no new one.
    pub fn check(path: &Path) -> Result<Self, CommandError> {
        let format = match ReportFormat::of_file(path) {
            _ if path.is_dir() => Err("it is a folder; name a file in it, such as report.html"),
            None => Err("its name must end in .html, .md, or .xml for JUnit"),
            Some(format) => Ok(format),
        };
        let refuse = |cause: &str| CommandError::usage(cannot_write(path, cause));
        let format = format.map_err(refuse)?;
        Draft::for_file(path).map_err(|error| refuse(&error.to_string()))?;
        Ok(Self { path: path.to_owned(), format })
    }

    /// An old report stays whole until the new one is.
    pub async fn write(
        &self,
        crawls: &Crawls,
        id: CrawlId,
        baseline: Option<&BaselineComparison>,
    ) -> Result<(), CommandError> {
        let report = mannerly_report::render(crawls, id, baseline, self.format).await?;
        let saved = Draft::for_file(&self.path).and_then(|draft| draft.save(&report));
        saved.map_err(|error| CommandError::failed(cannot_write(&self.path, &error.to_string())))
    }
}

fn cannot_write(path: &Path, cause: &str) -> String {
    format!("cannot write the report {}: {cause}", path.display())
}

/// A file beside the one that it is to replace. Dropping it removes it.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    fn for_file(path: &Path) -> io::Result<Self> {
        let old_permissions = permissions_to_keep(path)?;
        // A symbolic link stays, and its target is replaced.
        let destination = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let folder = destination.parent().filter(|folder| folder.is_dir());
        let folder =
            folder.ok_or(io::Error::other("its folder does not exist; create it first"))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".report-").permissions(Permissions::from_mode(NEW_FILE_MODE));
        // The error would name the draft, of which the user knows nothing.
        let file = builder.tempfile_in(folder).map_err(|error| {
            io::Error::other(format!("no file can be made in its folder: {}", error.kind()))
        })?;
        if let Some(permissions) = old_permissions {
            file.as_file().set_permissions(permissions)?;
        }
        Ok(Self { file, destination })
    }

    fn save(self, content: &str) -> io::Result<()> {
        self.file.as_file().write_all(content.as_bytes())?;
        self.file.as_file().sync_all()?;
        self.file.persist(self.destination)?;
        Ok(())
    }
}

/// `None` if there is no file yet. One that may not be written is not replaced either.
fn permissions_to_keep(path: &Path) -> io::Result<Option<Permissions>> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    if !old.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    File::options().write(true).open(path)?;
    Ok(Some(old.permissions()))
}
