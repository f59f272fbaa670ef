//! `mannerly readers`

use clap::Subcommand;
use mannerly_engine::Engine;
use mannerly_engine::readers::ReaderChange;
use mannerly_policy::Time;
use mannerly_store::readers::{Reader, ReaderId};

use crate::exit::{Outcome, Status};
use crate::output::{Output, Row, or_dash};

const PAGE: usize = 1000;

#[derive(Subcommand)]
pub enum Readers {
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
    /// Remove a reader and their subscriptions, and erase their private feeds
    Remove {
        /// Your own name or id for the reader
        name: String,
    },
}

impl Readers {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        match self {
            Self::Set { name, plan, last_seen } => {
                let (reader, _) =
                    engine.readers.set(&name, ReaderChange { plan, last_seen }).await?;
                out.object(&reader, |text| text.table(std::slice::from_ref(&reader)))?;
            }
            Self::List => {
                let mut list = out.list("No readers yet. `mannerly feeds add URL` creates one.");
                let mut after = Some(ReaderId::default());
                while let Some(start) = after {
                    let page = engine.readers.list(start, PAGE).await?;
                    list.extend(&page)?;
                    after = page.last().map(|reader| reader.id);
                }
                list.finish()?;
            }
            Self::Remove { name } => {
                let reader = engine.readers.remove(&name).await?;
                out.object(&reader, |text| text.line(format_args!("Removed the reader {name}.")))?;
            }
        }
        Ok(Status::Done)
    }
}

impl Row for Reader {
    const FIELDS: &[&str] = &["name", "plan", "last_seen"];
    const HEADINGS: &[&str] = &["PLAN", "LAST SEEN", "NAME"];

    fn cells(&self) -> Vec<String> {
        vec![self.plan.clone(), or_dash(self.last_seen), self.name.clone()]
    }
}
