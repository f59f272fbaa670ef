//! Finding feeds by their words and their condition.

use mannerly_formats::urls;
use mannerly_store::Result;
use mannerly_store::feeds::search::{self, FeedCondition, SearchRow};
use mannerly_store::feeds::{self, FeedId};

use super::{FeedTransaction, FeedView, view};

/// No index finds a part of a word, so one call looks at a bounded number of feeds.
const LABELS_AT_ONCE: usize = 500;
const BATCHES: usize = 80;

#[derive(Debug, Clone, Default)]
pub struct FeedSearch {
    /// Each must be in the title or the URL, in any case.
    pub words: String,
    pub condition: FeedCondition,
    /// The `next` of the call before.
    pub after: Option<FeedId>,
}

#[derive(Debug)]
pub struct FoundFeeds {
    /// Newest first. There may be fewer than were asked for, and yet more to look through.
    pub feeds: Vec<FeedView>,
    pub next: Option<FeedId>,
}

pub(super) fn find(tx: &FeedTransaction, search: &FeedSearch, limit: usize) -> Result<FoundFeeds> {
    let named = by_url(tx, search, limit)?;
    let (ids, next) = if named.is_empty() { by_words(tx, search, limit)? } else { (named, None) };
    let mut found = Vec::new();
    for id in ids {
        found.extend(feeds::get(tx, id)?);
    }
    Ok(FoundFeeds { feeds: view::list(tx, found)?, next })
}

/// A whole URL, or an old one, needs no looking through.
fn by_url(tx: &FeedTransaction, search: &FeedSearch, limit: usize) -> Result<Vec<FeedId>> {
    let is_whole = search.condition == FeedCondition::Any && search.words.contains("://");
    let mut named = Vec::new();
    if is_whole && let Ok(url) = urls::parse_typed(&search.words) {
        for one in feeds::ever_at_url(tx, &url)?.iter().take(limit) {
            let current = feeds::get(tx, one.feed)?.map(|feed| feed.id);
            named.extend(current.filter(|id| !named.contains(id)));
        }
    }
    Ok(named)
}

fn by_words(
    tx: &FeedTransaction,
    search: &FeedSearch,
    limit: usize,
) -> Result<(Vec<FeedId>, Option<FeedId>)> {
    let words: Vec<_> = search.words.split_whitespace().map(str::to_lowercase).collect();
    let quiet_since = tx.now - tx.rules().post_window;
    let fits = |label: &&SearchRow| {
        label.followed
            && (search.condition != FeedCondition::Quiet || label.last_post <= quiet_since)
            && has_words(label, &words)
    };
    let (mut found, mut below) = (Vec::new(), search.after.unwrap_or(FeedId(i64::MAX)));
    for _ in 0..BATCHES {
        let labels = search::candidates(tx, search.condition, below, LABELS_AT_ONCE)?;
        found.extend(labels.iter().filter(fits).map(|label| label.id));
        if found.len() > limit {
            found.truncate(limit);
            let next = found.last().copied();
            return Ok((found, next));
        }
        match labels.get(LABELS_AT_ONCE - 1) {
            Some(last) => below = last.id,
            None => return Ok((found, None)),
        }
    }
    Ok((found, Some(below)))
}

fn has_words(label: &SearchRow, words: &[String]) -> bool {
    let texts = [&label.url, label.title.as_deref().unwrap_or_default()].map(str::to_lowercase);
    words.iter().all(|word| texts.iter().any(|text| text.contains(word)))
}
