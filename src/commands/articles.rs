//! The fetching of full text, with which `poll` and `feeds refresh` end.

use mannerly_engine::articles::ArticleTally;
use mannerly_engine::{Engine, Result};
use mannerly_store::feeds::FeedId;
use tokio_util::sync::CancellationToken;

use crate::output::{Text, progress};

pub async fn fetch_articles(
    engine: &Engine,
    feed: Option<FeedId>,
    stop: &CancellationToken,
) -> Result<ArticleTally> {
    let job = engine.articles.fetch_waiting(feed, stop);
    progress::during(job, || "fetching the full text of new entries".to_owned()).await
}

pub fn describe_articles(text: &mut Text, tally: ArticleTally) {
    if tally.is_empty() {
        return;
    }
    let ArticleTally { stored, failed, waiting } = tally;
    text.heading(format_args!("Full text: {stored} stored, {failed} failed, {waiting} waiting."));
    if failed > 0 {
        text.line("`full_text_error` in `mannerly entries --format json` says why.");
    }
}
