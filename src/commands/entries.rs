//! `mannerly entries`

use std::num::NonZeroUsize;

use clap::{Args, ValueEnum};
use mannerly_engine::feeds::{DEFAULT_READER, FeedRef};
use mannerly_engine::readers::{Entries, EntryFilter};
use mannerly_formats::subscriptions::Folder;
use mannerly_store::entries::timeline::TimelineCursor;
use mannerly_store::entries::{Cursor, Entry};

use crate::exit::{CommandError, CommandResult};
use crate::output::{Output, Row, or_dash};

pub(super) const PAGE: usize = 500;

#[derive(Args)]
pub struct EntriesCommand {
    /// Only this feed's: an id, its URL or an old URL
    #[arg(long)]
    feed: Option<FeedRef>,
    /// Only those that have reached this reader, in that order
    #[arg(long, value_name = "NAME")]
    reader: Option<String>,
    /// Only those of the reader's feeds in this folder or beneath it
    #[arg(long, conflicts_with = "feed")]
    folder: Option<Folder>,
    /// Only those that came after the entry with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<Cursor>,
    /// `newest` goes by a post's time
    #[arg(long, value_enum, default_value_t)]
    order: Order,
    /// The most entries to print
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Order {
    #[default]
    Stored,
    Newest,
}

impl EntriesCommand {
    pub async fn run(self, entries: &Entries, out: &mut Output) -> CommandResult {
        let Self { feed, mut reader, folder, after, order, limit } = self;
        if order == Order::Newest && after.is_some() {
            return Err(CommandError::usage("--after follows the stored order; leave out --order"));
        }
        if folder.is_some() {
            reader.get_or_insert_with(|| DEFAULT_READER.to_owned());
        }
        let if_empty = match folder {
            Some(_) => "No entries in that folder. `mannerly feeds folders` lists the folders.",
            None => "No entries. `mannerly poll` checks the feeds that are due.",
        };
        let filter = EntryFilter { feed, reader, folder };
        let mut wanted = limit.map_or(usize::MAX, NonZeroUsize::get);
        out.list(if_empty, async |last: Option<&Entry>| {
            let (filter, length) = (filter.clone(), wanted.min(PAGE));
            wanted -= length;
            match order {
                _ if length == 0 => Ok(Vec::new()),
                Order::Stored => {
                    let after = last.map(|entry| entry.cursor).or(after);
                    entries.list(filter, after.unwrap_or_default(), length).await
                }
                Order::Newest => {
                    let after = last.map(TimelineCursor::of);
                    entries.timeline(filter, after.unwrap_or_default(), length).await
                }
            }
        })
        .await
    }
}

impl Row for Entry {
    const FIELDS: &[&str] = &[
        "cursor",
        "id",
        "guid",
        "feed_id",
        "url",
        "title",
        "author",
        "published",
        "updated",
        "first_seen",
        "summary",
        "content_html",
        "image",
        "categories",
        "enclosures",
        "comments_url",
        "original_url",
        "podcast",
        "full_text_html",
        "full_text_error.message",
    ];
    const HEADINGS: &[&str] = &["CURSOR", "FEED", "PUBLISHED", "TITLE", "URL"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.cursor.to_string(),
            self.feed_id.to_string(),
            or_dash(self.post.published),
            or_dash(self.post.headline()),
            or_dash(self.post.url.as_ref()),
        ]
    }
}
