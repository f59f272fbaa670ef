use clap::Subcommand;
use mannerly_engine::sites::{OptOut, OptOuts};

use crate::exit::CommandResult;
use crate::output::{Output, Row};

#[derive(Subcommand)]
pub enum OptoutCommand {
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

impl OptoutCommand {
    pub async fn run(self, optouts: &OptOuts, out: &mut Output) -> CommandResult {
        match self {
            Self::Add { domain } => {
                let (optout, _) = optouts.add(&domain).await?;
                let done = format!("{} and its subdomains get no more requests.", optout.domain);
                out.line(&optout, done)
            }
            Self::Remove { domain } => {
                let optout = optouts.remove(&domain).await?;
                out.line(&optout, format_args!("{} is no longer opted out.", optout.domain))
            }
            Self::List => {
                out.whole_list("No domain has opted out.", optouts.list(None, usize::MAX).await?)
                    .await
            }
        }
    }
}

impl Row for OptOut {
    const FIELDS: &[&str] = &["domain", "since"];
    const HEADINGS: &[&str] = &["SINCE", "DOMAIN"];

    fn cells(&self) -> Vec<String> {
        vec![self.since.to_string(), self.domain.clone()]
    }
}
