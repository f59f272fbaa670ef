use clap::Subcommand;
use mannerly_engine::access::{Access, Token, Tokens};
use serde::Serialize;

use crate::exit::CommandResult;
use crate::output::{Output, Row};

#[derive(Subcommand)]
pub enum TokensCommand {
    /// Make a token for the API and the pages; it is shown this once
    Create {
        /// What it is for, like backend or prometheus
        name: String,
        /// Let it change nothing, and export no OPML
        #[arg(long)]
        read_only: bool,
    },
    /// List the tokens by name
    List,
    /// Stop a token at once, with its browser sessions and event streams
    Revoke {
        /// As `tokens list` shows it
        name: String,
    },
}

#[derive(Serialize)]
struct Created<'a> {
    #[serde(flatten)]
    listed: Token,
    token: &'a str,
}

impl TokensCommand {
    pub async fn run(self, tokens: &Tokens, out: &mut Output) -> CommandResult {
        match self {
            Self::Create { name, read_only } => {
                let access = if read_only { Access::ReadOnly } else { Access::Full };
                let (listed, secret) = tokens.create(&name, access).await?;
                let created = Created { listed, token: secret.reveal() };
                out.object(&created, |text| {
                    text.line(format_args!("The token {name} is shown only this once:"));
                    text.line(created.token);
                })
            }
            Self::List => {
                let if_empty = "There are no tokens. `mannerly tokens create NAME` makes one.";
                out.whole_list(if_empty, tokens.list().await?).await
            }
            Self::Revoke { name } => {
                out.line(&tokens.revoke(&name).await?, format_args!("The token {name} is revoked."))
            }
        }
    }
}

impl Row for Token {
    const FIELDS: &[&str] = &["name", "read_only", "created_at"];
    const HEADINGS: &[&str] = &["CREATED", "ACCESS", "NAME"];

    fn cells(&self) -> Vec<String> {
        let access = if self.read_only { "read-only" } else { "full" };
        vec![self.created_at.to_string(), access.to_owned(), self.name.clone()]
    }
}
