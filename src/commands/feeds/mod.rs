//! `mannerly feeds`

mod add;
mod discover;
mod edit;
pub mod show;

use clap::{Args, Subcommand};
use mannerly_engine::Engine;
use mannerly_engine::feeds::{
    DEFAULT_READER, FeedChange, FeedFilter, FeedRef, FeedView, PollProgress,
};
use mannerly_formats::subscriptions::Folder;
use mannerly_store::checks::CheckOutcome::RateLimited;
use mannerly_store::subscriptions::{FolderSize, Subscriber};

use self::add::{AddCommand, ReaderOption};
use self::discover::DiscoverCommand;
use self::edit::EditOptions;
use super::articles::{describe_articles, fetch_articles};
use super::poll::progress_line;
use crate::exit::{CommandResult, ExitStatus};
use crate::interrupt;
use crate::output::{Output, progress};

const PAGE: usize = 1000;
const NO_FEEDS: &str = "No feeds yet. Add one with `mannerly feeds add URL`.";

#[derive(Subcommand)]
pub enum FeedsCommand {
    /// Find the feeds of a web page, best first; nothing is followed
    Discover(DiscoverCommand),
    /// Follow feeds, given as URLs or in a file; nothing is fetched yet
    Add(AddCommand),
    /// List the feeds that have a subscriber
    List {
        /// Only the feeds that this reader follows
        #[arg(long, value_name = "NAME")]
        reader: Option<String>,
        /// Only those in this folder of the reader's, or in one beneath it
        #[arg(long)]
        folder: Option<Folder>,
        /// Also the feeds that nobody follows any more
        #[arg(long, conflicts_with_all = ["reader", "folder"])]
        all: bool,
    },
    /// Show a feed, why it is checked as often as it is, and its last checks
    Show {
        #[command(flatten)]
        feed: OneFeed,
        /// With this reader's subscription to it
        #[arg(long, value_name = "NAME")]
        reader: Option<String>,
    },
    /// List the readers who follow a feed, with their titles and folders
    Subscribers(OneFeed),
    /// List a reader's folders
    Folders(ReaderOption),
    /// Change a reader's title, folders or full text for a feed
    Edit {
        #[command(flatten)]
        feed: OneFeed,
        #[command(flatten)]
        reader: ReaderOption,
        #[command(flatten)]
        options: EditOptions,
    },
    /// Check a feed now
    Refresh(OneFeed),
    /// Have a feed checked more often, if the reader's plan allows it
    Boost {
        #[command(flatten)]
        feed: OneFeed,
        #[command(flatten)]
        reader: ReaderOption,
        /// End the boost
        #[arg(long)]
        off: bool,
    },
    /// Stop following a feed; its entries stay, and those of a private one for 30 days
    Remove {
        #[command(flatten)]
        feed: OneFeed,
        #[command(flatten)]
        reader: ReaderOption,
    },
    /// Give a feed another URL, or a new mirror URL
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Set {
        #[command(flatten)]
        feed: OneFeed,
        /// Move the feed there; if another feed is there, the two merge
        #[arg(long, group = "change")]
        url: Option<String>,
        /// Give it a new mirror URL, and end the old one
        #[arg(long, group = "change")]
        new_mirror: bool,
    },
    /// Erase a feed for all readers, with its entries and credentials
    Erase(OneFeed),
    /// Print a reader's feeds as OPML, with their titles and folders
    Export(ReaderOption),
}

#[derive(Args)]
pub struct OneFeed {
    /// The feed's id, its URL or an old URL
    feed: FeedRef,
}

impl FeedsCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        match self {
            Self::Discover(discover) => discover.run(engine, out).await,
            Self::Add(add) => add.run(engine, out).await,
            Self::List { reader: None, folder: None, all } => list(engine, out, all).await,
            Self::List { reader, folder, .. } => {
                list_followed(engine, out, reader.as_deref().unwrap_or(DEFAULT_READER), folder)
                    .await
            }
            Self::Refresh(OneFeed { feed }) => refresh(engine, out, feed).await,
            Self::Export(reader) => {
                out.verbatim(&engine.subscriptions.export_opml(&reader.name).await?)
            }
            Self::Show { feed, reader: None } => print(out, &engine.feeds.get(feed.feed).await?),
            Self::Show { feed, reader: Some(reader) } => {
                print(out, &engine.subscriptions.get(&reader, feed.feed).await?)
            }
            Self::Subscribers(OneFeed { feed }) => list_subscribers(engine, out, feed).await,
            Self::Folders(reader) => list_folders(engine, out, &reader.name).await,
            Self::Edit { feed, reader, options } => {
                let change = options.into_change();
                print(out, &engine.subscriptions.change(&reader.name, feed.feed, change).await?)
            }
            Self::Boost { feed, reader, off } => {
                print(out, &engine.subscriptions.set_boost(&reader.name, feed.feed, !off).await?)
            }
            Self::Set { feed, url, new_mirror } => {
                print(out, &engine.feeds.edit(feed.feed, FeedChange { url, new_mirror }).await?)
            }
            Self::Erase(OneFeed { feed }) => {
                let feed = engine.feeds.erase(feed).await?;
                let done = match feed.spared {
                    None => format!("Erased feed {}, {}, with its entries.", feed.id, feed.url),
                    Some(id) => format!(
                        "Erased {}, with the entries that only it listed. Its readers have moved \
                         to feed {id}, which stays.",
                        feed.url
                    ),
                };
                out.line(&feed, done)
            }
            Self::Remove { feed, reader } => {
                let feed = engine.subscriptions.remove(&reader.name, feed.feed).await?;
                out.line(&feed, format_args!("{} no longer follows {}", reader.name, feed.url))
            }
        }
    }
}

fn print(out: &mut Output, feed: &FeedView) -> CommandResult {
    out.object(feed, |text| show::feed(text, feed))
}

async fn refresh(engine: &Engine, out: &mut Output, feed: FeedRef) -> CommandResult {
    let progress = PollProgress::default();
    let stop = interrupt::token()?;
    let job = engine.scheduler.refresh(feed, progress.clone(), stop.clone());
    let (feed, checked) = progress::during(job, || progress_line(engine, &progress)).await?;
    let articles = fetch_articles(engine, Some(feed.id), &stop).await?;
    out.object(&feed, |text| {
        show::feed(text, &feed);
        describe_articles(text, articles);
        if !checked {
            text.heading("It was not checked now; its schedule and `mannerly sites list` say why.");
        }
    })?;
    let refused =
        feed.checks.iter().flatten().next().is_some_and(|last| last.outcome == RateLimited);
    if stop.is_cancelled() {
        return Ok(ExitStatus::Interrupted);
    }
    Ok(if checked && !refused { ExitStatus::Done } else { ExitStatus::Partial })
}

async fn list(engine: &Engine, out: &mut Output, all: bool) -> CommandResult {
    let filter = if all { FeedFilter::All } else { FeedFilter::Followed };
    out.list(NO_FEEDS, async |last: Option<&FeedView>| {
        let after = last.map(|feed| feed.id).unwrap_or_default();
        engine.feeds.list(filter.clone(), after, PAGE).await
    })
    .await
}

async fn list_followed(
    engine: &Engine,
    out: &mut Output,
    reader: &str,
    folder: Option<Folder>,
) -> CommandResult {
    let if_empty = match folder {
        Some(_) => "No feed is in that folder. `mannerly feeds folders` lists them.",
        None => NO_FEEDS,
    };
    out.list(if_empty, async |last: Option<&FeedView>| {
        let after = last.map(|feed| feed.id).unwrap_or_default();
        engine.subscriptions.list(reader, folder.clone(), after, PAGE).await
    })
    .await
}

async fn list_folders(engine: &Engine, out: &mut Output, reader: &str) -> CommandResult {
    let if_empty = "No folders yet. Make one with `mannerly feeds edit FEED --folder NAME`.";
    out.list(if_empty, async |last: Option<&FolderSize>| {
        let after = last.map(|size| size.folder.clone()).unwrap_or_default();
        engine.subscriptions.folders(reader, after, PAGE).await
    })
    .await
}

async fn list_subscribers(engine: &Engine, out: &mut Output, feed: FeedRef) -> CommandResult {
    out.list("Nobody follows this feed.", async |last: Option<&Subscriber>| {
        let after = last.map(|subscriber| subscriber.id).unwrap_or_default();
        engine.subscriptions.subscribers(feed.clone(), after, PAGE).await
    })
    .await
}
