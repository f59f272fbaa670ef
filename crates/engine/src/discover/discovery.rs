//! What a search has found.

use mannerly_fetch::Redirect;
use mannerly_formats::urls;
use mannerly_policy::Note;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::probe::ProbedFeed;

/// The feeds at a URL, or those that the page there links to.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Discovery {
    /// Best first. Each was fetched, and is a feed.
    pub feeds: Vec<DiscoveredFeed>,
    /// The links that were tried and gave no feed. One that only failed for now may be the best.
    pub failed: Vec<FailedLink>,
    /// Why `feeds` is empty.
    pub error: Option<Note>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DiscoveredFeed {
    /// The URL to subscribe to, without a login.
    pub url: Url,
    pub title: Option<String>,
    /// It was read with the login of the URL that was given. Put that into `url` to subscribe, and
    /// into the URL of no other feed.
    pub uses_login: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FailedLink {
    pub url: Url,
    pub error: Note,
}

impl Discovery {
    pub(super) fn of_failure(cause: Note) -> Self {
        Self { error: Some(cause), ..Self::default() }
    }
}

impl From<ProbedFeed> for DiscoveredFeed {
    fn from(feed: ProbedFeed) -> Self {
        // A subscription would stay at the start of the first redirect that does not move it.
        let stay = feed.redirects.into_iter().find(|redirect| !moves_a_feed(redirect));
        let url = stay.map_or(feed.last_url, |redirect| redirect.from);
        Self {
            uses_login: urls::has_login(&url),
            url: urls::without_credentials(url),
            title: feed.document.title,
        }
    }
}

fn moves_a_feed(redirect: &Redirect) -> bool {
    redirect.is_permanent()
        && !redirect.with_cookies
        && urls::have_same_login(&redirect.from, &redirect.to)
}
