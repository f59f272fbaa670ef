//! A parsed entry as hashes, and as it is stored.

use mannerly_formats::feed::{Html, ParsedEntry};
use mannerly_policy::Time;
use mannerly_policy::identity::{
    DocumentEntry, EntryFields, IdentityHashes, StableHash, link_hash,
};
use mannerly_store::entries::Post;
use mannerly_store::entries::hashes::EntryHashes;
use serde::Serialize;

pub(super) fn hashes(
    entry: &ParsedEntry,
    fetched_at: Option<Time>,
) -> (EntryHashes, DocumentEntry) {
    let text = |text: &Option<String>| StableHash::of(text.as_deref().unwrap_or_default());
    let summary = entry.summary.as_ref().map(Html::source);
    let content = entry.content.as_ref().map(Html::source).or(summary).unwrap_or_default();
    let file = entry.enclosures.first().map(|enclosure| enclosure.url.as_str());
    let identity = IdentityHashes::of(EntryFields {
        guid: entry.guid.as_deref().unwrap_or_default(),
        link: entry.url.as_deref().unwrap_or_default(),
        title: entry.title.as_deref().unwrap_or_default(),
        date: entry.date(),
        text: content,
        file: file.unwrap_or_default(),
        fetched_at,
    });

    let mut revision =
        [identity.title, StableHash::of(content), text(&entry.author), text(&entry.image)]
            .into_iter()
            .fold(identity.link, StableHash::and_hash)
            .and(summary.unwrap_or_default())
            .and_time(entry.published);
    revision = entry.categories.iter().fold(revision, StableHash::and);
    for file in &entry.enclosures {
        let length = file.length.unwrap_or_default().to_le_bytes();
        revision = revision.and(&file.url).and_hash(text(&file.media_type)).and(length);
    }

    // Some publishers set `updated` to the time of each request, so it alone is no edit. Nor
    // are extensions, which hold such things as counts of views.
    let labels = text(&entry.guid).and_hash(text(&entry.url)).and_time(entry.updated);
    let labels = entry.extensions.iter().fold(labels, with_json);
    let listed =
        DocumentEntry { identity, has_guid: entry.guid.is_some(), story: story(entry, &identity) };
    let details = details(entry);
    let digest = revision.and_hash(details).and_hash(labels);
    (EntryHashes { identity, revision, details: Some(details), digest }, listed)
}

/// A hash of the fields that a revision leaves out, but for the labels.
fn details(entry: &ParsedEntry) -> StableHash {
    let links = StableHash::of(entry.comments_url.as_deref().unwrap_or_default())
        .and(entry.original_url.as_deref().unwrap_or_default());
    let hash = entry.podcast.iter().fold(links, with_json);
    entry.enclosures.iter().chain(&entry.pictures).fold(hash, with_json)
}

fn with_json(hash: StableHash, value: impl Serialize) -> StableHash {
    hash.and(serde_json::to_vec(&value).expect("stored types have only text as map keys"))
}

/// A hash of what the entry says apart from its guid, if it says anything.
fn story(entry: &ParsedEntry, identity: &IdentityHashes) -> Option<StableHash> {
    identity.wording?;
    let link = entry.url.as_deref().unwrap_or_default();
    // A guid may serve as the link, and what sets copies apart is then in both.
    let link = match link.split_once('#') {
        Some((page, _)) if entry.guid == entry.url && identity.text.is_some() => page,
        _ => link,
    };
    let author = entry.author.as_deref().unwrap_or_default();
    let story =
        link_hash(link).and_hash(identity.title).and_hash(identity.content).and_time(identity.date);
    let story = story.and(author).and(entry.image.as_deref().unwrap_or_default());
    let files = entry.enclosures.iter().map(|enclosure| enclosure.url.as_str());
    Some(files.chain(entry.categories.iter().map(String::as_str)).fold(story, StableHash::and))
}

/// The entry without its HTML.
pub(super) fn labels(entry: &ParsedEntry) -> Post {
    Post {
        guid: entry.guid.clone(),
        url: entry.url.clone(),
        updated: entry.updated,
        extensions: entry.extensions.clone(),
        ..Post::default()
    }
}

/// The whole entry, sanitised: the costly part of a check.
pub(super) fn sanitised(entry: &ParsedEntry) -> Post {
    let some = |text: String| (!text.is_empty()).then_some(text);
    Post {
        title: entry.title.clone(),
        author: entry.author.clone(),
        published: entry.date(),
        summary: entry.summary.as_ref().map(Html::to_text).and_then(some),
        content_html: entry.content.as_ref().map(Html::sanitize).and_then(some),
        image: entry.image.clone(),
        categories: entry.categories.clone(),
        enclosures: [&*entry.enclosures, &entry.pictures].concat(),
        comments_url: entry.comments_url.clone(),
        original_url: entry.original_url.clone(),
        podcast: entry.podcast.clone(),
        ..labels(entry)
    }
}
