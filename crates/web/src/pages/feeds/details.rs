//! What a feed and its posts say of themselves. A picture is a link, so that the operator's browser
//! asks no publisher for anything.

use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::feeds::FeedView;
use mannerly_formats::feed::{Enclosure, Episode, EpisodeType};
use mannerly_policy::Time;
use mannerly_report::names;
use mannerly_report::wording::{DurationWords, NumberWords, TimeWords};
use mannerly_store::entries::Entry;
use url::Url;

use crate::pages::notes::NoteWords;

/// A gallery may have hundreds.
const MEDIA_SHOWN: usize = 4;

#[derive(Template)]
#[template(path = "parts/feed_details.html")]
pub struct About<'a> {
    pub feed: &'a FeedView,
}

#[derive(Template)]
#[template(path = "parts/post.html")]
pub struct PostItem<'a> {
    pub entry: &'a Entry,
    pub now: Time,
}

impl HtmlSafe for About<'_> {}
impl HtmlSafe for PostItem<'_> {}

impl About<'_> {
    pub fn is_empty(&self) -> bool {
        self.feed.details.description.is_none()
            && self.facts().is_empty()
            && self.links().is_empty()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let details = &self.feed.details;
        let podcast = details.podcast.as_ref().map(|show| {
            let words = [
                show.kind.map(|kind| kind.to_string()),
                (show.explicit == Some(true)).then(|| "explicit".to_owned()),
                show.complete.then(|| "complete".to_owned()),
            ];
            let words: Vec<_> = words.into_iter().flatten().collect();
            if words.is_empty() { "yes".to_owned() } else { words.join(", ") }
        });
        let categories = (!details.categories.is_empty()).then(|| details.categories.join(", "));
        let facts = [
            ("Author", details.author.clone()),
            ("Language", details.language.clone()),
            ("Categories", categories),
            ("Podcast", podcast),
            ("Copyright", details.copyright.clone()),
        ];
        facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }

    fn links(&self) -> Vec<(&'static str, Url)> {
        let FeedView { site_url, details, .. } = self.feed;
        web_links([
            ("Web site", site_url.as_deref()),
            ("Picture", details.image.as_deref()),
            ("Icon", details.icon.as_deref()),
        ])
    }
}

impl PostItem<'_> {
    fn page(&self) -> Option<Url> {
        names::link(self.entry.post.url.as_deref()?)
    }

    fn facts(&self) -> Vec<String> {
        let post = &self.entry.post;
        let of_episode = post.podcast.as_deref().map(episode_facts).unwrap_or_default();
        post.author.iter().cloned().chain(of_episode).collect()
    }

    fn links(&self) -> Vec<(&'static str, Url)> {
        let post = &self.entry.post;
        let episode = post.podcast.as_deref();
        let chapters = episode.and_then(|episode| episode.chapters.as_ref()?.url.as_deref());
        let transcript = episode.and_then(|episode| Some(&*episode.transcripts.first()?.url));
        web_links([
            ("Comments", post.comments_url.as_deref()),
            ("Original", post.original_url.as_deref()),
            ("Picture", post.image.as_deref()),
            ("Chapters", chapters),
            ("Transcript", transcript),
        ])
    }

    fn media(&self) -> impl Iterator<Item = &Enclosure> {
        self.entry.post.enclosures.iter().take(MEDIA_SHOWN)
    }

    fn media_left_out(&self) -> usize {
        self.entry.post.enclosures.len().saturating_sub(MEDIA_SHOWN)
    }

    fn kind_of<'a>(&self, file: &'a Enclosure) -> &'a str {
        file.media_type.as_deref().or(file.medium.as_deref()).unwrap_or("file")
    }

    fn facts_of(&self, file: &Enclosure) -> Vec<String> {
        let facts = [
            file.length.filter(|&bytes| bytes > 0).map(|bytes| bytes.in_bytes()),
            file.width.zip(file.height).map(|(width, height)| format!("{width} × {height}")),
            file.description.clone().or_else(|| file.title.clone()),
        ];
        facts.into_iter().flatten().collect()
    }
}

fn episode_facts(episode: &Episode) -> Vec<String> {
    let facts = [
        episode.season.map(|number| format!("season {number}")),
        episode.episode.map(|number| format!("episode {number}")),
        episode.kind.filter(|&kind| kind != EpisodeType::Full).map(|kind| kind.to_string()),
        episode.duration_seconds.map(|seconds| Duration::from_secs(seconds.into()).in_words()),
        (episode.explicit == Some(true)).then(|| "explicit".to_owned()),
    ];
    facts.into_iter().flatten().collect()
}

/// Those that a browser can open.
fn web_links<'a>(
    links: impl IntoIterator<Item = (&'static str, Option<&'a str>)>,
) -> Vec<(&'static str, Url)> {
    links.into_iter().filter_map(|(label, url)| Some((label, names::link(url?)?))).collect()
}
