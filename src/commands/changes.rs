//! `mannerly changes`

use clap::Args;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::Entries;
use mannerly_store::entries::Cursor;
use mannerly_store::entries::changes::LoggedChange;

use super::entries::PAGE;
use crate::exit::CommandResult;
use crate::output::{Output, Row, or_dash};

#[derive(Args)]
pub struct ChangesCommand {
    /// Whose change log
    #[arg(long, value_name = "NAME", default_value = DEFAULT_READER)]
    reader: String,
    /// Only those that came after the change with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<Cursor>,
}

impl ChangesCommand {
    pub async fn run(self, entries: &Entries, out: &mut Output) -> CommandResult {
        let if_empty = "No changes. `mannerly poll` checks the feeds that are due.";
        out.list(if_empty, async |last: Option<&LoggedChange>| {
            let after = last.map(|change| change.cursor).or(self.after);
            entries.changes(&self.reader, after.unwrap_or_default(), PAGE).await
        })
        .await
    }
}

impl Row for LoggedChange {
    const FIELDS: &[&str] =
        &["cursor", "change", "changed", "entry.id", "entry.feed_id", "entry.title", "entry.url"];
    const HEADINGS: &[&str] = &["CURSOR", "CHANGE", "ENTRY", "TITLE", "CHANGED"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.cursor.to_string(),
            self.change.as_ref().to_owned(),
            self.entry.id.to_string(),
            or_dash(self.entry.post.headline()),
            self.changed.join(", "),
        ]
    }
}
