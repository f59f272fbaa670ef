use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::{Import, Privacy};
use mannerly_engine::{Engine, given_headers};
use mannerly_formats::subscriptions::{self, SubscriptionList};
use mannerly_policy::words::count;

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{Output, Text};

#[derive(Args)]
pub struct AddCommand {
    /// Feeds, or web pages that link to one
    #[arg(value_name = "URL", required_unless_present = "file")]
    urls: Vec<String>,
    /// OPML, or a list with a URL on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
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
        let mut list = match &self.file {
            Some(path) => read_list(engine, path)?,
            None => SubscriptionList::default(),
        };
        let from_file = list.rejected.len();
        for (number, url) in (1..).zip(&self.urls) {
            list.add(number, url);
        }
        let origins = list.feeds.iter().map(|feed| feed.url.origin());
        if !self.header.is_empty() && origins.collect::<HashSet<_>>().len() > 1 {
            let message = "--header goes to one origin only; add the feeds of each by themselves";
            return Err(CommandError::usage(message));
        }
        let headers: Vec<_> = self.header.iter().map(|line| given_headers::split(line)).collect();
        let privacy = Privacy::new(self.private, &headers)?;
        let import = engine.subscriptions.import(&self.reader.name, list, privacy).await?;
        out.object(&import, |text| describe(text, &import, from_file))?;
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

/// The first `from_file` rejections are lines of the file, and the rest arguments.
fn describe(text: &mut Text, import: &Import, from_file: usize) {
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
        let place = if index < from_file { "line" } else { "URL" };
        text.line(format_args!("  {place} {}: {}", rejected.line, rejected.reason));
    }
}
