//! `mannerly entries`

use clap::Args;
use mannerly_engine::feeds::FeedRef;
use mannerly_engine::readers::{Entries, EntryFilter};
use mannerly_store::entries::{Cursor, Entry};

use crate::exit::CommandResult;
use crate::output::{Output, Row, or_dash};

const PAGE: usize = 500;

#[derive(Args)]
pub struct EntriesCommand {
    /// Only this feed's: an id, its URL or an old URL
    #[arg(long)]
    feed: Option<FeedRef>,
    /// Only those that have reached this reader, in that order
    #[arg(long, value_name = "NAME")]
    reader: Option<String>,
    /// Only those that came after the entry with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<Cursor>,
}

impl EntriesCommand {
    pub async fn run(self, entries: &Entries, out: &mut Output) -> CommandResult {
        let filter = EntryFilter { feed: self.feed, reader: self.reader };
        let if_empty = "No entries. `mannerly poll` checks the feeds that are due.";
        out.list(if_empty, async |last: Option<&Entry>| {
            let after = last.map(|entry| entry.cursor).or(self.after);
            entries.list(filter.clone(), after.unwrap_or_default(), PAGE).await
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
    ];
    const HEADINGS: &[&str] = &["CURSOR", "FEED", "PUBLISHED", "TITLE", "URL"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.cursor.to_string(),
            self.feed_id.to_string(),
            or_dash(self.post.published),
            or_dash(self.post.title.as_ref()),
            or_dash(self.post.url.as_ref()),
        ]
    }
}
