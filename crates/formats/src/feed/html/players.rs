//! Embedded video and audio players. Sanitising removes their frames, so a link takes their place.

use url::Url;

use super::lazy;
use super::tags::StartTag;
use crate::feed::links::Base;

/// Other frames are mostly advertisements, counters and buttons.
const DOMAINS: [&str; 12] = [
    "archive.org",
    "bandcamp.com",
    "bilibili.com",
    "dailymotion.com",
    "podcasts.apple.com",
    "soundcloud.com",
    "spotify.com",
    "ted.com",
    "twitch.tv",
    "vimeo.com",
    "youtube-nocookie.com",
    "youtube.com",
];

/// The player that the tag embeds, if it is one.
pub(super) fn url(tag: &StartTag, base: &Base) -> Option<Url> {
    if !matches!(&*tag.name, "iframe" | "embed") {
        return None;
    }
    base.web_url(lazy::source(tag)?).filter(is_player)
}

fn is_player(url: &Url) -> bool {
    let mut domains = std::iter::successors(url.domain(), |name| Some(name.split_once('.')?.1));
    domains.any(|domain| DOMAINS.contains(&domain))
}
