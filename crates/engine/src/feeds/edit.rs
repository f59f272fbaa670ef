//! What the operator can change of a feed.

use mannerly_formats::urls::{self, HIDDEN};
use mannerly_policy::Note;
use mannerly_policy::presence::Presence;
use mannerly_store::feeds::{self, Feed};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

use super::{FeedRef, FeedView, Planner, mirror};
use crate::{Engine, Error, Result};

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

impl Engine {
    pub async fn change_feed(&self, feed: FeedRef, change: FeedChange) -> Result<FeedView> {
        let url = change.url.as_deref().map(urls::typed).transpose()?;
        self.try_change_feeds(move |planner| {
            let mut feed = planner.named_feed(&feed, None)?;
            if let (Some(merger), Some(_)) = (feed.merger, &url) {
                let message = format!(
                    "feed {} was merged into feed {}, which other readers may share; to change \
                     that one, name it",
                    feed.id, merger.into
                );
                return Err(Error::Conflict(Note::new("feed_merged", message)));
            }
            let url = url.map(|url| checked_url(&feed, url)).transpose()?;
            if change.new_mirror {
                feeds::set_mirror_secret(planner.tx, &mut feed, mirror::new_secret())?;
            }
            if let Some(url) = url.filter(|url| *url != feed.url) {
                feed = planner.change_url(feed, url)?;
            }
            // A merged feed is shown as the one that it became, but has a mirror of its own.
            let mirror_url = mirror::url(&mirror::base_url(planner.tx)?, &feed);
            Ok(FeedView { mirror_url, ..planner.view_with_checks(planner.feed(&feed.id.into())?)? })
        })
        .await
    }
}

fn checked_url(feed: &Feed, mut url: Url) -> Result<Url> {
    // A client may send back the URL as it was shown.
    let keeps_login = url.password() == Some(HIDDEN) || url.username() == HIDDEN;
    let keeps_credentials = keeps_login || !feed.access.headers.is_empty();
    if keeps_credentials && !urls::credentials_go_along(&feed.url, &url) {
        let message = "the feed's credentials were given for another origin, and go nowhere else; \
                       subscribe to the new URL with its own";
        return Err(Error::Conflict(Note::new("other_origin", message)));
    }
    if keeps_login {
        url = urls::with_login_of(&feed.url, urls::without_credentials(url));
    }
    Ok(url)
}

impl Planner<'_> {
    /// Returns the feed that is at `url` afterwards.
    fn change_url(&self, mut feed: Feed, url: Url) -> mannerly_store::Result<Feed> {
        if !urls::have_same_login(&feed.url, &url) {
            feeds::forget_login(self.tx, feed.id)?;
        }
        if let Some(mut other) = self.feed_at(&url, &feed.access)? {
            self.merge(feed, &mut other)?;
            other.asked = Some(self.now);
            return self.save(&mut other).map(|()| other);
        }
        self.leave_hub(&feed)?;
        feed.seen.offer = None;
        feed.presence = Presence::Present;
        feed.facts.failures = 0;
        feed.asked = Some(self.now);
        self.relocate(&mut feed, url)?;
        self.regroup(&mut feed)?;
        self.save(&mut feed)?;
        Ok(feed)
    }
}
