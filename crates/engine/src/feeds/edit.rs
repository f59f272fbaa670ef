//! What the operator can change of a feed.

use mannerly_formats::urls::{self, HIDDEN};
use mannerly_policy::Note;
use mannerly_policy::presence::Presence;
use mannerly_store::feeds::{self, Feed};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

use super::{FeedRef, FeedTransaction, FeedView, hub, lookup, mirror_url, moves, schedule, view};
use crate::{Error, Result};

/// What is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FeedChange {
    /// The feed moves there, as if it had been redirected for good.
    #[schema(example = "https://blog.example/feed.xml")]
    pub url: Option<String>,
    /// Gives it a new mirror URL. The old one stops working.
    #[serde(default)]
    pub new_mirror: bool,
}

/// Returns the feed that was changed, or the one that the change has merged it into.
pub(super) fn apply(tx: &FeedTransaction, name: &FeedRef, change: FeedChange) -> Result<Feed> {
    let typed = change.url.as_deref().map(urls::parse_typed).transpose()?;
    let mut feed = lookup::named_feed(tx, name)?;
    let url = match typed {
        Some(typed) => checked_url(&feed, typed)?,
        None => feed.url.clone(),
    };
    if change.new_mirror {
        feeds::set_mirror_secret(tx, &mut feed, mirror_url::new_secret())?;
    }
    if url != feed.url {
        feed = change_url(tx, feed, url)?;
    }
    Ok(feed)
}

/// A merged feed is shown as the one that it became, but has a mirror of its own.
pub(super) fn show(tx: &FeedTransaction, feed: &Feed) -> Result<FeedView> {
    let mirror_url = mirror_url::of(&mirror_url::base(tx)?, feed);
    Ok(FeedView { mirror_url, ..view::named(tx, &feed.id.into())? })
}

fn checked_url(feed: &Feed, mut url: Url) -> Result<Url> {
    if let Some(merged) = feed.merged {
        let message = format!(
            "feed {} was merged into feed {}, which other readers may share; to change that one, \
             name it",
            feed.id, merged.into
        );
        return Err(Error::Conflict(Note::new("feed_merged", message)));
    }
    // A client may send back the URL as it was shown.
    let keeps_login = url.password() == Some(HIDDEN) || url.username() == HIDDEN;
    let keeps_credentials = keeps_login || !feed.access.headers.is_empty();
    if keeps_credentials && !urls::may_forward_credentials(&feed.url, &url) {
        let message = "the feed's credentials were given for another origin, and go nowhere else; \
                       subscribe to the new URL with its own";
        return Err(Error::Conflict(Note::new("other_origin", message)));
    }
    if keeps_login {
        url = urls::with_login_of(&feed.url, urls::without_credentials(url));
    }
    Ok(url)
}

/// Returns the feed that is at `url` afterwards.
fn change_url(tx: &FeedTransaction, mut feed: Feed, url: Url) -> Result<Feed> {
    if !urls::have_same_login(&feed.url, &url) {
        feeds::forget_login(tx, &feed)?;
    }
    if let Some(mut other) = moves::feed_at(tx, &url, &feed.access)? {
        moves::merge(tx, feed, &mut other)?;
        other.extra_checks.due = Some(tx.now);
        schedule::save(tx, &mut other)?;
        return Ok(other);
    }
    hub::leave(tx, &feed)?;
    feed.last_document.offer = None;
    feed.presence = Presence::Present;
    feed.facts.failures = 0;
    feed.extra_checks.due = Some(tx.now);
    moves::relocate(tx, &mut feed, url)?;
    moves::regroup(tx, &mut feed)?;
    schedule::save(tx, &mut feed)?;
    Ok(feed)
}
