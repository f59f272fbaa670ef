use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::{Import, Privacy, SubscriptionChange, checked_folders};
use mannerly_engine::{Engine, Error, given_headers};
use mannerly_formats::subscriptions::{self, SubscriptionList, checked_title};
use mannerly_policy::words::count;

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{Output, Text};

#[derive(Args)]
pub struct AddCommand {
    /// Feeds, or web pages that link to one
    #[arg(value_name = "URL", required_unless_present = "file")]
    urls: Vec<String>,
    /// OPML, CSV, or a list with a URL on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// What the reader calls the feed; for one URL only
    #[arg(long, conflicts_with = "file")]
    title: Option<String>,
    /// Put each feed in this folder too, such as Tech/Rust; repeatable
    #[arg(long)]
    folder: Vec<String>,
    /// Fetch each new entry's article from its page
    #[arg(long)]
    full_text: bool,
    /// Give the reader a feed of their own, as for a URL with a key in it
    #[arg(long)]
    private: bool,
    /// Send this to the URL's origin, which makes the feed private; repeatable
    #[arg(long, value_name = "'NAME: VALUE'", conflicts_with = "file")]
    header: Vec<String>,
    #[command(flatten)]
    reader: ReaderOption,
}

#[derive(Args)]
pub struct ReaderOption {
    /// Whose subscription this is
    #[arg(long = "reader", value_name = "NAME", default_value = DEFAULT_READER)]
    pub name: String,
}

impl AddCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        if self.title.is_some() && self.urls.len() > 1 {
            return Err(CommandError::usage("--title names one feed; add each by itself"));
        }
        let title = checked_title(&self.title.unwrap_or_default()).map_err(Error::Invalid)?;
        let folders = checked_folders(&self.folder)?;
        let mut list = match &self.file {
            Some(path) => read_list(engine, path)?,
            None => SubscriptionList::default(),
        };
        let from_file = list.rejected.len();
        for (number, url) in (1..).zip(&self.urls) {
            list.add(number, url);
        }
        let bad_arguments = from_file..list.rejected.len();
        for feed in &mut list.feeds {
            feed.folders.extend(folders.iter().cloned());
            feed.full_text |= self.full_text;
        }
        let origins = list.feeds.iter().map(|feed| feed.url.origin());
        if !self.header.is_empty() && origins.collect::<HashSet<_>>().len() > 1 {
            let message = "--header goes to one origin only; add the feeds of each by themselves";
            return Err(CommandError::usage(message));
        }
        let headers: Vec<_> = self.header.iter().map(|line| given_headers::split(line)).collect();
        let privacy = Privacy::new(self.private, &headers)?;
        let import = engine.subscriptions.import(&self.reader.name, list, privacy).await?;
        // An import would leave a title that the reader has, and this one is meant to replace it.
        if title.is_some()
            && let Some(feed) = import.feeds.first()
        {
            let change = SubscriptionChange { title: Some(title), ..SubscriptionChange::default() };
            engine.subscriptions.change(&self.reader.name, feed.id.into(), change).await?;
        }
        out.object(&import, |text| describe(text, &import, &bad_arguments))?;
        Ok(if import.rejected.is_empty() { ExitStatus::Done } else { ExitStatus::Partial })
    }
}

fn read_list(engine: &Engine, path: &Path) -> Result<SubscriptionList, CommandError> {
    let bytes = if path == Path::new("-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    let name = path.display();
    let bytes =
        bytes.map_err(|error| CommandError::failed(format_args!("cannot read {name}: {error}")))?;
    subscriptions::read(&bytes, engine.config().limits.xml_depth)
        .map_err(|error| CommandError::failed(format_args!("{name} is {error}")))
}

/// `bad_arguments` are those of the rejections that are no lines of the file.
fn describe(text: &mut Text, import: &Import, bad_arguments: &Range<usize>) {
    if import.added + import.already_followed == 0 && import.rejected.is_empty() {
        return text.line("Added nothing: the file lists no feed.");
    }
    let already = match import.already_followed {
        0 => String::new(),
        number => format!("; {number} already followed"),
    };
    let next = if import.added > 0 { " `mannerly poll` checks what is due." } else { "" };
    text.line(format_args!("Added {}{already}.{next}", count(import.added, "feed")));
    if !import.rejected.is_empty() {
        text.heading(format_args!("Rejected {}:", import.rejected.len()));
    }
    for (index, rejected) in import.rejected.iter().enumerate() {
        let place = if bad_arguments.contains(&index) { "URL" } else { "line" };
        text.line(format_args!("  {place} {}: {}", rejected.line, rejected.reason));
    }
}
