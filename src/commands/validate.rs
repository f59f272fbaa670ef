//! `mannerly validate`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use mannerly_engine::Engine;
use mannerly_engine::validate::{Asker, Report, ReportedEntry};
use mannerly_formats::{gzip, urls};
use mannerly_policy::words::count;

use super::feeds::show;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{Output, Row, Text, or_dash};

/// The other formats hold them all.
const ENTRIES_SHOWN: usize = 10;

#[derive(Args)]
pub struct ValidateCommand {
    /// A feed, a web page that links to one, or a saved feed; - is standard input
    #[arg(value_name = "URL|FILE")]
    source: PathBuf,
}

impl ValidateCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        let name = self.source.to_string_lossy();
        let report = if is_file(&self.source) {
            let bytes = read(&self.source, engine).map_err(|error| {
                CommandError::failed(format_args!("cannot read {name}: {error}"))
            })?;
            engine.validator.validate_document(name.into_owned(), bytes.into()).await
        } else {
            let url = urls::parse_typed(&name).map_err(CommandError::usage)?;
            engine.validator.validate(url, Asker::Operator).await?
        };
        out.object(&report, |text| describe(text, &report))?;
        report.error.map_or(Ok(ExitStatus::Done), |cause| Err(CommandError::failed(cause)))
    }
}

/// A URL may be typed without its scheme, but a misspelt `feed.xml` is not to be looked up as a host.
fn is_file(source: &Path) -> bool {
    let text = source.to_string_lossy();
    let first = text.split('/').next().unwrap_or_default().trim();
    let is_host = first.contains(['.', ':']) && !first.starts_with('.') || first == "localhost";
    let is_document = [".xml", ".rss", ".atom", ".rdf", ".json", ".html", ".txt", ".gz"]
        .iter()
        .any(|end| first.ends_with(end));
    source.is_file() || !(is_host || text.starts_with("//")) || is_document
}

fn read(path: &Path, engine: &Engine) -> io::Result<Vec<u8>> {
    let limit = engine.config().limits.feed;
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take((limit.bytes() as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit.bytes() {
        let message =
            format!("it is larger than the limit of {limit}; `feed` under [limits] raises it");
        return Err(io::Error::other(message));
    }
    Ok(gzip::unpack(&bytes, limit.bytes()).map_err(io::Error::other)?.into_owned())
}

fn describe(text: &mut Text, report: &Report) {
    match report.format {
        Some(format) => text.fields([
            ("Feed", report.url.clone()),
            ("Format", format.to_string()),
            ("Title", or_dash(report.title.as_ref())),
            ("Hub", or_dash(report.hub.as_ref())),
            ("Entries", report.entries.len().to_string()),
        ]),
        None => text.line(format_args!("No feed was found at {}", report.url)),
    }
    entries(text, &report.entries);
    problems(text, report);
    let Some(schedule) = &report.schedule else { return };
    show::schedule(text, schedule);
    if report.stored {
        show::checks(text, &report.checks);
    } else {
        let readers = Report::ASSUMED_READERS;
        text.heading(format_args!(
            "Nobody follows it here, so it has no checks. That interval is for {readers} free readers."
        ));
    }
}

fn entries(text: &mut Text, entries: &[ReportedEntry]) {
    let (shown, rest) = entries.split_at(entries.len().min(ENTRIES_SHOWN));
    if !shown.is_empty() {
        text.line("");
        text.table(shown);
    }
    if !rest.is_empty() {
        text.line(format_args!("and {} more; --format json has them all", rest.len()));
    }
}

fn problems(text: &mut Text, report: &Report) {
    match report.problems.len() {
        0 => text.heading("No problems."),
        number => text.heading(format_args!("{}:", count(number as u64, "problem"))),
    }
    for problem in &report.problems {
        let note = &problem.note;
        text.line(format_args!("  {}: {} ({})", problem.severity, note.code, problem.place));
        text.line(format_args!("    {note}"));
        text.line(format_args!("    {}", problem.remedy));
    }
}

impl Row for ReportedEntry {
    const FIELDS: &[&str] = &["guid", "url", "title", "published"];
    const HEADINGS: &[&str] = &["PUBLISHED", "TITLE", "URL"];

    fn cells(&self) -> Vec<String> {
        vec![or_dash(self.published), or_dash(self.title.as_ref()), or_dash(self.url.as_ref())]
    }
}
