//! What the redirects of a request say of its feed, and which URLs a feed may follow.

use mannerly_fetch::Redirect;
use mannerly_formats::urls;
use mannerly_store::feeds::Feed;
use url::Url;

#[derive(Default)]
pub(super) struct Redirects {
    /// The end of the unbroken run of permanent redirects from the start, as far as the feed's
    /// credentials go along and no cookie was needed. `Checker::remember_move` stores it.
    pub moved_to: Option<Url>,
    /// The end of that run, if a cookie was set on the way there.
    pub with_cookies: Option<Url>,
    /// They led to the feed's own URL.
    pub came_back: bool,
}

impl Redirects {
    pub fn of(feed: &Feed, redirects: &[Redirect]) -> Self {
        if redirects.iter().any(|redirect| redirect.to == feed.url) {
            return Self { came_back: true, ..Self::default() };
        }
        let mut found = Self::default();
        for redirect in redirects {
            if !redirect.is_permanent() || !keeps_credentials(feed, &redirect.to) {
                break;
            }
            if redirect.with_cookies {
                found.with_cookies = Some(redirect.to.clone());
            } else {
                found.moved_to = Some(redirect.to.clone());
            }
        }
        found
    }
}

/// Whether the feed would be asked at `url` with the credentials that it has now, and no others.
pub(super) fn keeps_credentials(feed: &Feed, url: &Url) -> bool {
    let has_credentials = urls::has_login(&feed.url) || !feed.access.headers.is_empty();
    urls::have_same_login(&feed.url, url)
        && (!has_credentials || urls::may_forward_credentials(&feed.url, url))
}

/// The URL to request for a feed that a document names. The document cannot give it a login.
pub(crate) fn feed_link(page: &Url, link: Url) -> Url {
    let mut link = urls::without_credentials(link);
    link.set_fragment(None);
    urls::with_login_of(page, link)
}
