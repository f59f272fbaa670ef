//! `mannerly entries`

use clap::Args;
use mannerly_engine::Engine;
use mannerly_engine::feeds::FeedRef;
use mannerly_engine::readers::EntryFilter;
use mannerly_store::entries::{Cursor, Entry};

use crate::exit::{Outcome, Status};
use crate::output::{Output, Row, or_dash};

const PAGE: usize = 500;

#[derive(Args)]
pub struct Entries {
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

impl Entries {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        let filter = EntryFilter { feed: self.feed, reader: self.reader };
        let mut list = out.list("No entries. `mannerly poll` checks the feeds that are due.");
        let mut after = Some(self.after.unwrap_or_default());
        while let Some(start) = after {
            let page = engine.entries.list(filter.clone(), start, PAGE).await?;
            list.extend(&page)?;
            after = page.last().map(|entry| entry.cursor);
        }
        list.finish()?;
        Ok(Status::Done)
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
