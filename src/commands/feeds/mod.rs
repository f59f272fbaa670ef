//! `mannerly feeds`

mod add;
pub mod show;

use clap::{Args, Subcommand};
use mannerly_engine::Engine;
use mannerly_engine::feeds::{
    DEFAULT_READER, FeedChange, FeedFilter, FeedRef, FeedView, PollProgress,
};
use mannerly_formats::subscriptions::OpmlWriter;
use mannerly_store::checks::Outcome::RateLimited;
use mannerly_store::feeds::FeedId;

use super::poll::progress_line;
use crate::exit::{Outcome, Status};
use crate::interrupt;
use crate::output::{Output, ProgressLine};

const PAGE: usize = 1000;

#[derive(Subcommand)]
pub enum Feeds {
    /// Follow feeds, given as URLs or in a file; nothing is fetched yet
    Add(add::Add),
    /// List the feeds that have a subscriber
    List {
        /// Only the feeds that this reader follows
        #[arg(long, value_name = "NAME")]
        reader: Option<String>,
        /// Also the feeds that nobody follows any more
        #[arg(long, conflicts_with = "reader")]
        all: bool,
    },
    /// Show a feed, why it is checked as often as it is, and its last checks
    Show(OneFeed),
    /// Check a feed now
    Refresh(OneFeed),
    /// Have a feed checked more often, if the reader's plan allows it
    Boost {
        #[command(flatten)]
        feed: OneFeed,
        #[command(flatten)]
        reader: Reader,
        /// End the boost
        #[arg(long)]
        off: bool,
    },
    /// Stop following a feed; its entries stay, and those of a private one for 30 days
    Remove {
        #[command(flatten)]
        feed: OneFeed,
        #[command(flatten)]
        reader: Reader,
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
    /// Print a reader's feeds as OPML
    Export(Reader),
}

#[derive(Args)]
pub struct OneFeed {
    /// The feed's id, its URL or an old URL
    feed: FeedRef,
}

#[derive(Args)]
pub struct Reader {
    /// Whose subscription this is
    #[arg(long = "reader", value_name = "NAME", default_value = DEFAULT_READER)]
    name: String,
}

impl Feeds {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        match self {
            Self::Add(add) => return add.run(engine, out).await,
            Self::List { reader, all } => {
                let unnamed = if all { FeedFilter::All } else { FeedFilter::Followed };
                return list(engine, out, reader.map_or(unnamed, FeedFilter::FollowedBy)).await;
            }
            Self::Refresh(OneFeed { feed }) => return refresh(engine, out, feed).await,
            Self::Export(reader) => return export(engine, out, &reader.name).await,
            Self::Show(OneFeed { feed }) => print(out, &engine.feeds.get(feed).await?)?,
            Self::Boost { feed, reader, off } => {
                print(out, &engine.subscriptions.set_boost(&reader.name, feed.feed, !off).await?)?;
            }
            Self::Set { feed, url, new_mirror } => {
                print(out, &engine.feeds.edit(feed.feed, FeedChange { url, new_mirror }).await?)?;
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
                out.object(&feed, |text| text.line(done))?;
            }
            Self::Remove { feed, reader } => {
                let feed = engine.subscriptions.remove(&reader.name, feed.feed).await?;
                let done = format!("{} no longer follows {}", reader.name, feed.url);
                out.object(&feed, |text| text.line(done))?;
            }
        }
        Ok(Status::Done)
    }
}

fn print(out: &mut Output, feed: &FeedView) -> std::io::Result<()> {
    out.object(feed, |text| show::feed(text, feed))
}

async fn list(engine: &Engine, out: &mut Output, filter: FeedFilter) -> Outcome {
    let mut list = out.list("No feeds yet. Add one with `mannerly feeds add URL`.");
    let mut after = Some(FeedId::default());
    while let Some(start) = after {
        let page = engine.feeds.list(filter.clone(), start, PAGE).await?;
        list.extend(&page)?;
        after = page.last().map(|feed| feed.id);
    }
    list.finish()?;
    Ok(Status::Done)
}

async fn refresh(engine: &Engine, out: &mut Output, feed: FeedRef) -> Outcome {
    let (progress, stop) = (PollProgress::default(), interrupt::token()?);
    let job = engine.scheduler.refresh(feed, progress.clone(), stop.clone());
    let (feed, checked) = ProgressLine::during(job, || progress_line(engine, &progress)).await?;
    out.object(&feed, |text| {
        show::feed(text, &feed);
        if !checked {
            text.heading("It was not checked now, and stays due; see `mannerly sites list`.");
        }
    })?;
    let refused =
        feed.checks.iter().flatten().next().is_some_and(|last| last.outcome == RateLimited);
    Ok(match (stop.is_cancelled(), checked && !refused) {
        (true, _) => Status::Interrupted,
        (false, true) => Status::Done,
        (false, false) => Status::Partial,
    })
}

async fn export(engine: &Engine, out: &mut Output, reader: &str) -> Outcome {
    let mut opml = OpmlWriter::new(Vec::new(), &format!("Feeds of {reader}"))?;
    let mut after = Some(FeedId::default());
    while let Some(start) = after {
        let page = engine.subscriptions.export(reader, start, PAGE).await?;
        page.iter().try_for_each(|feed| opml.feed(&feed.url, feed.title.as_deref()))?;
        after = page.last().map(|feed| feed.id);
    }
    out.verbatim(&opml.finish()?)?;
    Ok(Status::Done)
}
