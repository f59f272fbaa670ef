//! The elements of iTunes, Podcasting 2.0 and Podlove.

use std::io::{self, Write};

use super::WrittenEntry;
use crate::feed::{AlternateFile, Chapters, Extension, FeedDetails, Transcript};
use crate::xml::{Namespace, XmlWriter, written};

pub(super) fn show(xml: &mut XmlWriter<impl Write>, details: &FeedDetails) -> io::Result<()> {
    let Some(show) = &details.podcast else { return Ok(()) };
    cover(xml, details.image.as_deref())?;
    xml.optional("itunes:author", details.author.as_ref())?;
    xml.optional("itunes:type", show.kind)?;
    xml.optional("itunes:explicit", show.explicit)?;
    xml.optional("itunes:complete", show.complete.then_some("Yes"))?;
    extensions(xml, &details.extensions)
}

pub(super) fn episode(xml: &mut XmlWriter<impl Write>, entry: &WrittenEntry) -> io::Result<()> {
    let Some(episode) = entry.podcast else { return Ok(()) };
    let is_cover = |one: &Extension| one.name == "image" && prefix(one) == Some("itunes");
    if !entry.extensions.iter().any(is_cover) {
        cover(xml, entry.image)?;
    }
    xml.optional("itunes:duration", episode.duration_seconds)?;
    xml.optional("itunes:season", episode.season)?;
    xml.optional("itunes:episode", episode.episode)?;
    xml.optional("itunes:episodeType", episode.kind)?;
    xml.optional("itunes:explicit", episode.explicit)?;
    episode.chapters.iter().try_for_each(|all| chapters(xml, all))?;
    episode.transcripts.iter().try_for_each(|one| transcript(xml, one))?;
    episode.alternates.iter().try_for_each(|one| alternate(xml, one))?;
    extensions(xml, entry.extensions)
}

fn cover(xml: &mut XmlWriter<impl Write>, url: Option<&str>) -> io::Result<()> {
    if url.is_none() { Ok(()) } else { xml.empty("itunes:image", &[("href", url)]) }
}

fn chapters(xml: &mut XmlWriter<impl Write>, chapters: &Chapters) -> io::Result<()> {
    if let Some(url) = &chapters.url {
        let attributes = [("url", Some(&**url)), ("type", chapters.media_type.as_deref())];
        xml.empty("podcast:chapters", &attributes)?;
    }
    if chapters.items.is_empty() {
        return Ok(());
    }
    xml.open("psc:chapters", &[("version", Some("1.2"))])?;
    for chapter in &chapters.items {
        let start = clock_time(chapter.start_seconds);
        let attributes = [
            ("start", Some(&*start)),
            ("title", Some(chapter.title.as_deref().unwrap_or_default())),
            ("href", chapter.url.as_deref()),
            ("image", chapter.image.as_ref().map(|image| &*image.url)),
        ];
        xml.empty("psc:chapter", &attributes)?;
    }
    xml.close()
}

/// Such as `01:02:03.500`.
fn clock_time(seconds: f64) -> String {
    let minutes = (seconds / 60.0) as u64;
    format!("{:02}:{:02}:{:06.3}", minutes / 60, minutes % 60, seconds % 60.0)
}

fn transcript(xml: &mut XmlWriter<impl Write>, transcript: &Transcript) -> io::Result<()> {
    let attributes = [
        ("url", Some(&*transcript.url)),
        ("type", transcript.media_type.as_deref()),
        ("language", transcript.language.as_deref()),
        ("rel", transcript.captions.then_some("captions")),
    ];
    xml.empty("podcast:transcript", &attributes)
}

fn alternate(xml: &mut XmlWriter<impl Write>, file: &AlternateFile) -> io::Result<()> {
    let length = written(file.length);
    let [bitrate, height] = [file.bitrate, file.height].map(written);
    let attributes = [
        ("type", file.media_type.as_deref()),
        ("length", length.as_deref()),
        ("bitrate", bitrate.as_deref()),
        ("height", height.as_deref()),
        ("lang", file.language.as_deref()),
        ("title", file.title.as_deref()),
        ("codecs", file.codecs.as_deref()),
    ];
    xml.open("podcast:alternateEnclosure", &attributes)?;
    xml.empty("podcast:source", &[("uri", Some(&file.url))])?;
    xml.close()
}

/// Only those of podcasts: another vocabulary may name the feed's own URL, or run a script.
fn extensions(xml: &mut XmlWriter<impl Write>, extensions: &[Extension]) -> io::Result<()> {
    for extension in extensions.iter().filter(|extension| is_writable(extension)) {
        let name = format!("{}:{}", prefix(extension).unwrap_or_default(), extension.name);
        let attributes = extension.attributes.0.iter().filter(|(name, _)| is_name(name));
        let attributes: Vec<_> = attributes.map(|(key, value)| (&**key, Some(&**value))).collect();
        if extension.children.is_empty() {
            xml.text(&name, &attributes, extension.text.as_deref().unwrap_or_default())?;
        } else {
            xml.open(&name, &attributes)?;
            self::extensions(xml, &extension.children)?;
            xml.close()?;
        }
    }
    Ok(())
}

fn is_writable(extension: &Extension) -> bool {
    let has_markup = extension.text.as_ref().is_some_and(|text| text.contains('<'));
    prefix(extension).is_some()
        && is_name(&extension.name)
        && !has_markup
        && extension.children.iter().all(is_writable)
}

fn prefix(extension: &Extension) -> Option<&'static str> {
    let address = extension.namespace.as_deref()?;
    // That of an undeclared prefix is the prefix.
    match Namespace::declared(Some(address), address) {
        Namespace::Itunes => Some("itunes"),
        Namespace::Podcast => Some("podcast"),
        _ => None,
    }
}

/// Our reader takes names that a strict one would refuse.
fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
