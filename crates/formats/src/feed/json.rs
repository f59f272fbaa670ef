//! [JSON Feed](https://www.jsonfeed.org/version/1.1/). A value of the wrong type is skipped.

use itertools::Itertools;
use url::Url;

use super::entry_list::EntryList;
use super::json_value::JsonValue;
use super::limits::{MAX_HUBS, MAX_LISTED};
use super::links::Base;
use super::memory::HeapBytes;
use super::{
    Document, Enclosure, Episode, FeedDetails, FeedFormat, FeedLimits, Html, NotAFeed, ParsedEntry,
};
use super::{details, extensions, fields, numbers};

pub(super) fn read(
    text: &str,
    base: &Base,
    limits: FeedLimits,
    mut entries: EntryList,
) -> Result<Document, NotAFeed> {
    let feed = JsonValue::parse(text).map_err(|error| {
        if error.is_eof() { NotAFeed::CutShort } else { NotAFeed::BrokenJson(error.to_string()) }
    })?;
    let keys = [
        "items",
        "version",
        "title",
        "home_page_url",
        "feed_url",
        "hubs",
        "authors",
        "author",
        "next_url",
        "description",
        "language",
        "icon",
        "favicon",
    ];
    let [items, fields @ ..] = feed.members(keys);
    let fields = fields.map(|field| field.within(limits.entry_bytes).unwrap_or_default());
    let [version, title, home_page_url, feed_url, hubs, authors, author, next_url, about @ ..] =
        fields;
    let [description, language, icon, favicon] = about;

    let items = items.list(limits.entries.saturating_add(1));
    let has_version = version.text().is_some_and(|version| version.contains("jsonfeed"));
    if !has_version && !items.iter().copied().any(is_post) {
        return Err(NotAFeed::OtherJson);
    }
    if items.len() > limits.entries {
        return Err(NotAFeed::TooManyEntries(limits.entries));
    }
    for item in items.into_iter().filter(|item| item.is_object()) {
        entries.push(item.within(limits.entry_bytes).map(|item| entry(item, base)))?;
    }

    let author = names([authors, author]);
    let details = details::bounded(FeedDetails {
        description: line(description),
        language: line(language),
        image: link(icon, base),
        icon: link(favicon, base),
        author: author.clone(),
        extensions: extensions::of_object(feed),
        ..FeedDetails::default()
    });
    entries.count_memory(details.heap_bytes())?;
    let (entries, left_out) = entries.finish();
    let document = Document {
        format: FeedFormat::Json,
        title: line(title),
        site_url: web_url(home_page_url, base),
        self_url: web_url(feed_url, base),
        hubs: hubs.list(MAX_HUBS).into_iter().filter_map(|hub| websub_hub(hub, base)).collect(),
        new_url: None,
        older_page: web_url(next_url, base),
        details,
        tombstones: Vec::new(),
        entries,
        left_out,
    };
    Ok(document.finished(author))
}

fn is_post(item: JsonValue) -> bool {
    item.members(["content_html", "content_text"]).into_iter().any(JsonValue::is_present)
}

fn websub_hub(hub: JsonValue, base: &Base) -> Option<Url> {
    let [kind, url] = hub.members(["type", "url"]);
    let is_websub = line(kind).is_none_or(|kind| !kind.eq_ignore_ascii_case("rssCloud"));
    web_url(url, base).filter(|_| is_websub)
}

fn entry(item: JsonValue, base: &Base) -> ParsedEntry {
    let [id, url, external_url, title, authors, author, tags, attachments] = item.members([
        "id",
        "url",
        "external_url",
        "title",
        "authors",
        "author",
        "tags",
        "attachments",
    ]);
    let [summary, content_html, content_text, image, banner_image, published, modified] = item
        .members([
            "summary",
            "content_html",
            "content_text",
            "image",
            "banner_image",
            "date_published",
            "date_modified",
        ]);

    let url = link(url, base).or_else(|| link(external_url, base));
    let summary = summary.text().and_then(|summary| Html::from_text(&summary));
    let content = content_html
        .text()
        .and_then(|html| Html::non_empty(html, base.for_content(url.as_deref())))
        .or_else(|| Html::from_text(&content_text.text()?))
        .or_else(|| summary.clone());
    let attachments = attachments.list(MAX_LISTED).into_iter();
    let enclosures: Vec<_> = attachments.filter_map(|one| enclosure(one, base)).collect();
    let mut entry = ParsedEntry {
        guid: line(id),
        url,
        title: line(title),
        author: names([authors, author]),
        summary,
        content,
        image: link(image, base).or_else(|| link(banner_image, base)),
        categories: tags.list(MAX_LISTED).into_iter().filter_map(line).unique().collect(),
        podcast: episode(&enclosures),
        enclosures,
        extensions: extensions::of_object(item),
        ..ParsedEntry::default()
    };
    entry.published = published.text().and_then(|date| entry.read_date(&date));
    entry.updated = modified.text().and_then(|date| entry.read_date(&date));
    entry
}

fn episode(files: &[Enclosure]) -> Option<Box<Episode>> {
    let duration_seconds = files.iter().find_map(|file| file.duration_seconds);
    let is_episode = duration_seconds.is_some() || files.iter().any(|file| file.is("audio"));
    is_episode.then(|| Box::new(Episode { duration_seconds, ..Episode::default() }))
}

fn enclosure(attachment: JsonValue, base: &Base) -> Option<Enclosure> {
    let [url, mime_type, size, title, duration] =
        attachment.members(["url", "mime_type", "size_in_bytes", "title", "duration_in_seconds"]);
    Some(Enclosure {
        url: link(url, base)?,
        media_type: line(mime_type),
        length: size.text().and_then(|size| numbers::bytes(&size)),
        title: line(title),
        duration_seconds: duration.text().and_then(|text| numbers::duration_seconds(&text)),
        ..Enclosure::default()
    })
}

/// The people in the first of these lists that names any.
fn names(lists: [JsonValue; 2]) -> Option<String> {
    let name = |person: JsonValue| line(person).or_else(|| line(person.members(["name"])[0]));
    lists
        .into_iter()
        .find_map(|people| fields::names(people.list(MAX_LISTED).into_iter().filter_map(name)))
}

fn line(value: JsonValue) -> Option<String> {
    fields::line(&value.text()?)
}

fn link(value: JsonValue, base: &Base) -> Option<String> {
    base.resolve(&line(value)?)
}

fn web_url(value: JsonValue, base: &Base) -> Option<Url> {
    base.web_url(&link(value, base)?)
}
