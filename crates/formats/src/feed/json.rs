//! [JSON Feed](https://www.jsonfeed.org/version/1.1/). A value of the wrong type is skipped.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::links::Base;
use super::{Document, Enclosure, FeedFormat, Html, NotAFeed, ParsedEntry, fields};

pub(super) fn read(text: &str, base: &Base) -> Result<Document, NotAFeed> {
    // Whatever a server appends after the object is left unread.
    let feed =
        Value::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|error| {
            if error.is_eof() {
                NotAFeed::CutShort
            } else {
                NotAFeed::BrokenJson(error.to_string())
            }
        })?;
    let has_version = feed["version"].as_str().is_some_and(|version| version.contains("jsonfeed"));
    let items = list(&feed["items"]);
    let has_posts =
        items.iter().any(|item| item.get("content_html").or(item.get("content_text")).is_some());
    if !has_version && !has_posts {
        return Err(NotAFeed::OtherJson);
    }

    let url = |value: &Value| base.web_url(&link(value, base)?);
    let is_websub =
        |hub: &&Value| line(&hub["type"]).is_none_or(|kind| !kind.eq_ignore_ascii_case("rssCloud"));
    let mut document = Document {
        format: FeedFormat::Json,
        title: line(&feed["title"]),
        site_url: url(&feed["home_page_url"]),
        self_url: url(&feed["feed_url"]),
        hubs: list(&feed["hubs"])
            .iter()
            .filter(is_websub)
            .filter_map(|hub| url(&hub["url"]))
            .collect(),
        new_url: None,
        entries: items
            .iter()
            .filter(|item| item.is_object())
            .map(|item| entry(item, base))
            .collect(),
    };
    document.share_author(author(&feed));
    Ok(document)
}

fn entry(item: &Value, base: &Base) -> ParsedEntry {
    let url = link(&item["url"], base).or_else(|| link(&item["external_url"], base));
    let summary = text(&item["summary"]).and_then(|summary| Html::from_text(&summary));
    let content = text(&item["content_html"])
        .and_then(|html| Html::non_empty(html.into_owned(), base.for_content(url.as_deref())))
        .or_else(|| Html::from_text(&text(&item["content_text"])?))
        .or_else(|| summary.clone());
    let mut entry = ParsedEntry {
        guid: line(&item["id"]),
        url,
        title: line(&item["title"]),
        author: author(item),
        summary,
        content,
        image: link(&item["image"], base).or_else(|| link(&item["banner_image"], base)),
        categories: list(&item["tags"]).iter().filter_map(line).unique().collect(),
        enclosures: list(&item["attachments"])
            .iter()
            .filter_map(|one| enclosure(one, base))
            .collect(),
        ..ParsedEntry::default()
    };
    entry.published = text(&item["date_published"]).and_then(|date| entry.read_date(&date));
    entry.updated = text(&item["date_modified"]).and_then(|date| entry.read_date(&date));
    entry
}

fn enclosure(attachment: &Value, base: &Base) -> Option<Enclosure> {
    Some(Enclosure {
        url: link(&attachment["url"], base)?,
        media_type: line(&attachment["mime_type"]),
        length: text(&attachment["size_in_bytes"]).and_then(|size| Enclosure::length(&size)),
    })
}

fn author(owner: &Value) -> Option<String> {
    let name = |person| line(person).or_else(|| line(&person["name"]));
    ["authors", "author"]
        .iter()
        .find_map(|key| fields::names(list(&owner[key]).iter().filter_map(name)))
}

/// A lone value counts as a list of one.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn text(value: &Value) -> Option<Cow<'_, str>> {
    value.as_str().map(Cow::Borrowed).or_else(|| Some(value.as_number()?.to_string().into()))
}

fn line(value: &Value) -> Option<String> {
    fields::line(&text(value)?)
}

fn link(value: &Value, base: &Base) -> Option<String> {
    base.resolve(&line(value)?)
}
