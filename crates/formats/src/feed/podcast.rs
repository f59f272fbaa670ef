//! Shows and episodes: iTunes, [Podcasting 2.0](https://podcastindex.org/namespace/1.0) and
//! [Podlove's chapters](https://podlove.org/simple-chapters/).

use std::str::FromStr;

use super::fields::attribute_line;
use super::links::Base;
use super::{AlternateFile, Chapter, ChapterImage, Chapters, Enclosure, Episode, Show, Transcript};
use super::{media, numbers};
use crate::xml::Element;
use crate::xml::Namespace::{GooglePlay, Itunes, Podcast, Podlove};

const MAX_CHAPTERS: usize = 1000;
/// Of transcripts, and of alternate files.
const MAX_FILES: usize = 100;
/// Each source of an alternate file gets a copy of its labels.
const MAX_LABEL_BYTES: usize = 256;

/// `None` if the channel says nothing that only a podcast would.
pub(super) fn show(channel: Element) -> Option<Show> {
    let named = |name| channel.named(Itunes, name).chain(channel.named(GooglePlay, name));
    let show = Show {
        kind: named("type").find_map(parsed),
        explicit: named("explicit").find_map(yes_or_no),
        complete: named("complete").find_map(yes_or_no).unwrap_or(false),
    };
    (show != Show::default() || named("category").next().is_some()).then_some(show)
}

/// `None` for an item that has no audio, and says nothing that only an episode would.
pub(super) fn episode(item: Element, files: &[Enclosure], base: &Base) -> Option<Box<Episode>> {
    let mut episode = Episode::default();
    for child in item.children().filter(|child| !child.is_oversized()) {
        match child.namespace() {
            Itunes | GooglePlay => read_fact(&mut episode, child),
            Podcast => read_podcasting_2(&mut episode, child, base),
            Podlove if child.is("chapters") => read_chapter_list(&mut episode, child, base),
            _ => {}
        }
    }
    if episode == Episode::default() && !files.iter().any(|file| file.is("audio")) {
        return None;
    }
    let of_file = || files.iter().find_map(|file| file.duration_seconds);
    episode.duration_seconds = episode.duration_seconds.or_else(of_file);
    Some(Box::new(episode))
}

/// The first element that can be read gives a fact.
fn read_fact(episode: &mut Episode, fact: Element) {
    if fact.is("duration") {
        episode.duration_seconds =
            episode.duration_seconds.or_else(|| numbers::duration_seconds(&fact.text()));
    } else if fact.is("season") {
        episode.season = episode.season.or_else(|| parsed(fact));
    } else if fact.is("episode") {
        episode.episode = episode.episode.or_else(|| parsed(fact));
    } else if fact.is("episodeType") {
        episode.kind = episode.kind.or_else(|| parsed(fact));
    } else if fact.is("explicit") {
        episode.explicit = episode.explicit.or_else(|| yes_or_no(fact));
    }
}

fn read_podcasting_2(episode: &mut Episode, element: Element, base: &Base) {
    if element.is("chapters") {
        if let Some(url) = media::address(element, base) {
            let chapters = episode.chapters.get_or_insert_default();
            (chapters.url, chapters.media_type) = (Some(url), label(element, "type"));
        }
    } else if element.is("transcript") {
        let room = MAX_FILES - episode.transcripts.len();
        episode.transcripts.extend(transcript(element, base).into_iter().take(room));
    } else if element.is("alternateEnclosure") {
        let room = MAX_FILES - episode.alternates.len();
        episode.alternates.extend(alternates(element, base).take(room));
    } else {
        read_fact(episode, element);
    }
}

fn read_chapter_list(episode: &mut Episode, list: Element, base: &Base) {
    let chapters = list.named(Podlove, "chapter").filter_map(|one| chapter(one, base));
    let items: Vec<_> = chapters.take(MAX_CHAPTERS).collect();
    if !items.is_empty() {
        episode.chapters = Some(Chapters { items, ..episode.chapters.take().unwrap_or_default() });
    }
}

fn chapter(chapter: Element, base: &Base) -> Option<Chapter> {
    let link = |name| base.resolve(&chapter.attribute(name)?);
    Some(Chapter {
        start_seconds: numbers::seconds(&chapter.attribute("start")?)?,
        title: attribute_line(chapter, "title"),
        url: link("href"),
        image: link("image").map(|url| ChapterImage { url }),
    })
}

fn transcript(transcript: Element, base: &Base) -> Option<Transcript> {
    Some(Transcript {
        url: base.resolve(&transcript.attribute("url")?)?,
        media_type: label(transcript, "type"),
        language: label(transcript, "language"),
        captions: transcript.attribute("rel").is_some_and(|rel| rel == "captions"),
    })
}

/// One for each of the enclosure's sources.
fn alternates(enclosure: Element, base: &Base) -> impl Iterator<Item = AlternateFile> {
    let size = |name| numbers::size(&enclosure.attribute(name)?);
    let shared = AlternateFile {
        url: String::new(),
        media_type: label(enclosure, "type"),
        length: enclosure.attribute("length").and_then(|length| numbers::bytes(&length)),
        bitrate: size("bitrate"),
        height: size("height"),
        language: label(enclosure, "lang"),
        title: label(enclosure, "title"),
        codecs: label(enclosure, "codecs"),
    };
    enclosure.named(Podcast, "source").filter_map(move |source| {
        Some(AlternateFile {
            url: base.resolve(&source.attribute("uri").or_else(|| source.attribute("url"))?)?,
            media_type: label(source, "contentType").or_else(|| shared.media_type.clone()),
            ..shared.clone()
        })
    })
}

fn label(element: Element, name: &str) -> Option<String> {
    attribute_line(element, name).filter(|label| label.len() <= MAX_LABEL_BYTES)
}

fn parsed<T: FromStr>(element: Element) -> Option<T> {
    element.text().trim().parse().ok()
}

fn yes_or_no(element: Element) -> Option<bool> {
    let text = element.text();
    let is_among = |words: [&str; 3]| words.iter().any(|one| one.eq_ignore_ascii_case(text.trim()));
    let is_yes = is_among(["yes", "true", "explicit"]);
    (is_yes || is_among(["no", "false", "clean"])).then_some(is_yes)
}
