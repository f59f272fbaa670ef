//! `mannerly readers`

use clap::Subcommand;
use mannerly_engine::Engine;
use mannerly_engine::feeds::DEFAULT_READER;
use mannerly_engine::readers::ReaderChange;
use mannerly_policy::Time;
use mannerly_store::readers::Reader;

use super::refresh::refresh_reader;
use crate::exit::CommandResult;
use crate::output::{Output, Row, or_dash};

const PAGE: usize = 1000;

#[derive(Subcommand)]
pub enum ReadersCommand {
    /// Create or change a reader
    Set {
        /// Your own name or id for the reader
        name: String,
        /// free, pro, team, or a plan from the configuration
        #[arg(long)]
        plan: Option<String>,
        /// When the reader was last seen, like 2026-03-03T08:15:00Z
        #[arg(long, value_name = "TIME")]
        last_seen: Option<Time>,
    },
    /// List the readers
    List,
    /// Check those of a reader's feeds that were not checked in the last 5 minutes
    Refresh {
        /// Your own name or id for the reader
        #[arg(default_value = DEFAULT_READER)]
        name: String,
    },
    /// Remove a reader and their subscriptions, and erase their private feeds
    Remove {
        /// Your own name or id for the reader
        name: String,
    },
}

impl ReadersCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        let readers = &engine.readers;
        match self {
            Self::Set { name, plan, last_seen } => {
                let (reader, _) = readers.set(&name, ReaderChange { plan, last_seen }).await?;
                out.object(&reader, |text| text.table(std::slice::from_ref(&reader)))
            }
            Self::List => {
                let if_empty = "No readers yet. `mannerly feeds add URL` creates one.";
                out.list(if_empty, async |last: Option<&Reader>| {
                    readers.list(last.map(|reader| reader.id).unwrap_or_default(), PAGE).await
                })
                .await
            }
            Self::Refresh { name } => refresh_reader(engine, out, &name).await,
            Self::Remove { name } => {
                out.line(&readers.remove(&name).await?, format_args!("Removed the reader {name}."))
            }
        }
    }
}

impl Row for Reader {
    const FIELDS: &[&str] = &["name", "plan", "last_seen"];
    const HEADINGS: &[&str] = &["PLAN", "LAST SEEN", "NAME"];

    fn cells(&self) -> Vec<String> {
        vec![self.plan.clone(), or_dash(self.last_seen), self.name.clone()]
    }
}
