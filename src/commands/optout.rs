use clap::Subcommand;
use mannerly_engine::Engine;
use mannerly_engine::sites::OptOut;

use crate::exit::{Outcome, Status};
use crate::output::{Output, Row};

#[derive(Subcommand)]
pub enum Optout {
    /// Send no request of any kind to a domain or its subdomains, from now on
    Add {
        /// Like example.com; a URL stands for its host
        domain: String,
    },
    /// Allow requests to a domain again
    Remove {
        /// Like example.com; a URL stands for its host
        domain: String,
    },
    /// List the domains that have opted out
    List,
}

impl Optout {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        let (optout, news) = match self {
            Self::Add { domain } => {
                (engine.optouts.add(&domain).await?.0, "and its subdomains get no more requests")
            }
            Self::Remove { domain } => {
                (engine.optouts.remove(&domain).await?, "is no longer opted out")
            }
            Self::List => {
                out.list("No domain has opted out.")
                    .of(&engine.optouts.list(None, usize::MAX).await?)?;
                return Ok(Status::Done);
            }
        };
        out.object(&optout, |text| text.line(format_args!("{} {news}.", optout.domain)))?;
        Ok(Status::Done)
    }
}

impl Row for OptOut {
    const FIELDS: &[&str] = &["domain", "since"];
    const HEADINGS: &[&str] = &["SINCE", "DOMAIN"];

    fn cells(&self) -> Vec<String> {
        vec![self.since.to_string(), self.domain.clone()]
    }
}
