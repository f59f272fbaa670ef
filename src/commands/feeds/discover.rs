//! `mannerly feeds discover`

use clap::Args;
use mannerly_engine::Engine;
use mannerly_engine::discover::{DiscoveredFeed, Discovery};

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::{Output, Row, Text, or_dash};

#[derive(Args)]
pub struct DiscoverCommand {
    /// A web page, a feed or a bare domain
    url: String,
}

impl DiscoverCommand {
    pub async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        let found = engine.discoverer.discover(&self.url).await?;
        out.object(&found, |text| describe(text, &found))?;
        found.error.map_or(Ok(ExitStatus::Done), |cause| Err(CommandError::failed(cause)))
    }
}

fn describe(text: &mut Text, found: &Discovery) {
    if !found.feeds.is_empty() {
        text.table(&found.feeds);
        text.heading("`mannerly feeds add URL` follows one.");
    }
    for feed in found.feeds.iter().filter(|feed| feed.uses_login) {
        text.line(format_args!("{} was read with your login, so add it with that.", feed.url));
    }
    if !found.failed.is_empty() {
        text.heading("These links gave no feed:");
    }
    for link in &found.failed {
        text.line(format_args!("{}: {}", link.url, link.error));
    }
}

impl Row for DiscoveredFeed {
    const FIELDS: &[&str] = &["url", "title", "uses_login"];
    const HEADINGS: &[&str] = &["TITLE", "URL"];

    fn cells(&self) -> Vec<String> {
        vec![or_dash(self.title.as_ref()), self.url.to_string()]
    }
}
