//! Embedded video and audio players. Sanitising removes their frames, so a link takes their place.

use std::borrow::Cow;

use html5gum::emitters::callback::CallbackEvent;
use quick_xml::escape::escape;
use url::Url;

use super::html_tokens::for_each_token;
use super::links::Base;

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

/// The HTML with a link before each player's frame. It is still unsafe to show.
pub(super) fn with_links<'a>(html: &'a str, base: &Base) -> Cow<'a, str> {
    let mut linked = String::new();
    let mut copied = 0;
    for (at, src) in frames(html) {
        let Some(url) = base.web_url(&src).filter(is_player) else { continue };
        let Some(before) = html.get(copied..at) else { continue };
        let url = escape(url.as_str());
        linked.extend([before, "<a href=\"", &url, "\">", &url, "</a>"]);
        copied = at;
    }
    if linked.is_empty() { html.into() } else { (linked + &html[copied..]).into() }
}

/// Where each `<iframe>` starts, and its `src`.
fn frames(html: &str) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    // Few entries have one, and this search is far quicker than the tokenizer.
    if !html.contains("<iframe") {
        return found;
    }
    let mut frame = None;
    let mut in_src = false;
    for_each_token(html, |event, at| match event {
        CallbackEvent::OpenStartTag { name } => frame = (name == b"iframe").then_some(at),
        CallbackEvent::AttributeName { name } => in_src = name == b"src",
        CallbackEvent::AttributeValue { value } if in_src => {
            found.extend(frame.take().map(|at| (at, String::from_utf8_lossy(value).into_owned())));
        }
        _ => {}
    });
    found
}

fn is_player(url: &Url) -> bool {
    let mut domains = std::iter::successors(url.domain(), |name| Some(name.split_once('.')?.1));
    domains.any(|domain| DOMAINS.contains(&domain))
}
