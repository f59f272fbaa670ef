//! Articles on their way into a site's queue, and out of it.

use mannerly_formats::urls;
use mannerly_policy::Note;
use mannerly_policy::articles::retry_wait;
use mannerly_store::Result;
use mannerly_store::articles::{self, QueuedArticle};
use mannerly_store::entries::changes::announce_full_texts;
use url::{Position, Url};

use super::outcome::Miss;
use crate::feeds::{FeedContext, FeedTransaction};

const ROWS_PER_STEP: usize = 500;

pub(super) struct Assigned {
    /// How many have left the queue, since they have no page.
    pub linkless: u64,
    pub has_more: bool,
}

/// What became of an article after an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Settled {
    Stored,
    Failed,
    Waiting,
}

pub(super) fn link_of(article: &QueuedArticle) -> Option<Url> {
    Url::parse(article.link.as_ref()?).ok().filter(urls::is_web)
}

pub(super) fn no_link() -> Note {
    Note::new("no_link", "the entry has no link to a web page")
}

pub(super) fn shared_page() -> Note {
    Note::new("shared_page", "other posts of the feed link to the same page")
}

/// A changelog or a show's front page is the article of none of the posts that link to it.
pub(super) async fn is_shared_page(
    context: &FeedContext,
    article: &QueuedArticle,
    link: &Url,
) -> Result<bool> {
    let article = article.clone();
    let others = context.store.read(move |tx| articles::links_of_other_posts(tx, &article)).await?;
    let page = &link[..Position::AfterQuery];
    Ok(others.iter().any(|other| other.split('#').next() == Some(page)))
}

/// Gives some of the articles that have just been queued their sites.
pub(super) async fn assign_sites(context: &FeedContext) -> Result<Assigned> {
    let new = context.store.read(|tx| articles::unassigned(tx, ROWS_PER_STEP)).await?;
    let (mut linked, mut linkless) = (Vec::new(), Vec::new());
    for article in &new {
        match link_of(article).and_then(|link| context.door.governors().site_of(&link)) {
            Some(site) => linked.push((article.entry, site)),
            None => linkless.push(article.entry),
        }
    }
    let assigned =
        Assigned { linkless: linkless.len() as u64, has_more: new.len() == ROWS_PER_STEP };
    if !new.is_empty() {
        let write = context.write(move |tx| {
            articles::set_error(tx, &linkless, &no_link())?;
            articles::remove(tx, &linkless)?;
            articles::assign(tx, &linked, tx.now)
        });
        write.await?;
    }
    Ok(assigned)
}

/// Stores an article or the reason why there is none, and decides on another try.
pub(super) fn settle(
    tx: &FeedTransaction,
    article: &QueuedArticle,
    result: &Result<String, Miss>,
) -> Result<Settled> {
    let &QueuedArticle { entry, feed, failures, .. } = article;
    let retry_at = retry_wait(failures + 1).map(|wait| tx.now + wait);
    let (why, retry_at) = match result {
        Ok(html) => {
            let is_stored = articles::set_full_text(tx, entry, html)?;
            articles::remove(tx, &[entry])?;
            if !is_stored {
                return Ok(Settled::Failed);
            }
            announce_full_texts(tx, &[(entry, feed)], tx.now)?;
            return Ok(Settled::Stored);
        }
        Err(Miss::Postponed(until)) => {
            articles::put_off(tx, entry, *until, failures)?;
            return Ok(Settled::Waiting);
        }
        Err(Miss::Blocked(why)) if failures == 0 => (why, retry_at),
        Err(Miss::Final(why) | Miss::Blocked(why)) => (why, None),
        Err(Miss::Failed(why)) => (why, retry_at),
        Err(Miss::Refused(why, until)) => (why, retry_at.map(|at| at.max(until.unwrap_or(at)))),
    };
    tracing::debug!(%entry, %feed, code = %why.code, "an entry's page gave no article");
    let Some(retry_at) = retry_at else {
        articles::set_error(tx, &[entry], why)?;
        articles::remove(tx, &[entry])?;
        return Ok(Settled::Failed);
    };
    let message = format!("{why}; the next try is at {retry_at} or later");
    articles::set_error(tx, &[entry], &Note { message, ..why.clone() })?;
    articles::put_off(tx, entry, retry_at, failures + 1)?;
    Ok(Settled::Waiting)
}
