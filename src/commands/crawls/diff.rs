//! `mannerly crawls diff`

use clap::Args;
use mannerly_engine::Result;
use mannerly_engine::crawl::{CrawlId, CrawlName, Crawls, Scores};
use mannerly_policy::words;

use super::findings::warn_unless_reviewed;
use super::parts::{PART, list};
use crate::exit::CommandResult;
use crate::output::Output;

#[derive(Args)]
pub struct DiffCommand {
    /// The older crawl's id; given alone, a crawl to compare with the one before of its start URL
    old: CrawlName,
    /// The newer crawl's id, or `last`
    new: Option<CrawlName>,
    /// List the findings that are new or were mended, in place of the pages
    #[arg(long)]
    findings: bool,
    /// Show both scores, over the pages and targets that both crawls tested
    #[arg(long, conflicts_with = "findings")]
    scores: bool,
}

impl DiffCommand {
    pub async fn run(self, crawls: &Crawls, out: &mut Output) -> CommandResult {
        let (old, new) = self.pair(crawls).await?;
        if !self.findings && !self.scores {
            let if_empty = format!(
                "No page changed from crawl {old} to crawl {new}. --findings compares the findings."
            );
            return list(out, &if_empty, |after| crawls.diff(old, new, after, PART)).await;
        }
        for id in [old, new] {
            warn_unless_reviewed(&crawls.get(id).await?);
        }
        if self.findings {
            let if_empty = "No finding is new, and none was mended.";
            let changes = |after| crawls.finding_changes(old, new, after, PART);
            let listed = list(out, if_empty, changes).await?;
            if !out.is_for_people() {
                return Ok(listed);
            }
            out.verbatim(b"\n")?;
        }
        let scores = crawls.scores(old, new).await?;
        out.line(&scores, in_words(scores, old, new))
    }

    async fn pair(&self, crawls: &Crawls) -> Result<(CrawlId, CrawlId)> {
        let first = crawls.named(self.old).await?;
        if let Some(second) = self.new {
            return Ok((first, crawls.named(second).await?));
        }
        // Against a crawl that stopped early, every finding would seem new.
        match crawls.get(first).await?.previous {
            Some(previous) if self.findings || self.scores => Ok((previous, first)),
            _ => Ok((crawls.before(first).await?, first)),
        }
    }
}

fn in_words(scores: Scores, old: CrawlId, new: CrawlId) -> String {
    let (Some(before), Some(now)) = (scores.old, scores.new) else {
        return format!("No scores: crawls {old} and {new} have no tested page in common.");
    };
    let pages = words::count(scores.pages, "page");
    format!(
        "Score: {before:.1} in crawl {old}, {now:.1} in crawl {new}, over the {pages} that both tested."
    )
}
