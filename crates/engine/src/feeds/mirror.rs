//! A stored feed as Atom or RSS, so that any reader can subscribe through the service.

use mannerly_formats::feed::{FeedDetails, WrittenEntry, WrittenFeed, WrittenFormat};
use mannerly_policy::identity::StableHash;
use mannerly_policy::{Note, Time};
use mannerly_store::entries::{Entry, listings, log};
use mannerly_store::feeds::{self, Feed, details, erasure};
use subtle::ConstantTimeEq;

use super::FeedTransaction;
use crate::{Error, Result};

/// A mirror has as many entries as the publisher lists, and at least this many.
const FEWEST_ENTRIES: usize = 100;

pub enum Mirror {
    /// `edition` changes whenever the entries do, or what is written of the feed itself.
    Document { edition: String, format: WrittenFormat, body: Vec<u8> },
    /// The client has this edition already.
    Unchanged { edition: String },
    /// Nobody follows the feed any more, or its publisher has withdrawn it or opted out.
    Gone,
}

pub(super) fn read(
    tx: &FeedTransaction,
    token: &str,
    client_has: impl FnOnce(&str) -> bool,
) -> Result<Mirror> {
    let missing = || Error::NotFound(Note::new("no_such_mirror", "no feed has this mirror"));
    let (token, format) = match token.strip_suffix(".rss") {
        Some(token) => (token, WrittenFormat::Rss),
        None => (token, WrittenFormat::Atom),
    };
    let (id, secret) = token.split_once('-').unwrap_or_default();
    let id = id.parse().map_err(|_| missing())?;
    let own = match feeds::get_even_if_merged(tx, id)? {
        Some(feed) if feed.mirror_secret.as_bytes().ct_eq(secret.as_bytes()).into() => feed,
        None if erasure::was_mirror(tx, id, secret)? => return Ok(Mirror::Gone),
        _ => return Err(missing()),
    };
    if own.facts.audience.subscribers == 0 {
        return Ok(Mirror::Gone);
    }
    let feed = if own.merged.is_some() { feeds::get(tx, id)?.ok_or_else(missing)? } else { own };
    let is_opted_out = tx.door.check(&feed.url).is_err_and(|error| error.is_disallowed());
    if feed.presence.is_gone() || is_opted_out {
        return Ok(Mirror::Gone);
    }
    let length = listings::get(tx, feed.id)?.len().max(FEWEST_ENTRIES);
    let details = details::of_all(tx, [feed.id])?.remove(&feed.id).unwrap_or_default();
    let StableHash(heading) = StableHash::of(write(format, &feed, &details, &[]));
    // The last write of a long document may change the length and nothing else.
    let edition = format!("{}-{}-{length}-{heading:x}", feed.id, feed.version);
    if client_has(&edition) {
        return Ok(Mirror::Unchanged { edition });
    }
    let body = write(format, &feed, &details, &log::mirrored(tx, id, length)?);
    Ok(Mirror::Document { edition, format, body })
}

/// The feed's own URL is left out, since it may hold credentials.
fn write(format: WrittenFormat, feed: &Feed, details: &FeedDetails, entries: &[Entry]) -> Vec<u8> {
    let heading = WrittenFeed {
        id: &iri("feed", feed.id.0, feed.facts.added),
        title: feed.last_document.title.as_deref().unwrap_or(feed.site.as_str()),
        updated: entries.iter().map(|entry| entry.first_seen).max().unwrap_or(feed.facts.added),
        site_url: feed.last_document.site_url.as_deref(),
        details,
    };
    format.write(&heading, &entries.iter().map(written).collect::<Vec<_>>())
}

fn written(Entry { id, first_seen, post, withdrawn, .. }: &Entry) -> WrittenEntry<'_> {
    WrittenEntry {
        id: iri("entry", id.0, *first_seen),
        withdrawn: *withdrawn,
        url: post.url.as_deref(),
        title: post.title.as_deref(),
        author: post.author.as_deref(),
        published: post.published,
        updated: post.updated.or(post.published).unwrap_or(*first_seen),
        summary: post.summary.as_deref(),
        content_html: post.content_html.as_deref(),
        image: post.image.as_deref(),
        categories: &post.categories,
        enclosures: &post.enclosures,
        comments_url: post.comments_url.as_deref(),
        original_url: post.original_url.as_deref(),
        podcast: post.podcast.as_deref(),
        extensions: &post.extensions,
    }
}

/// Our own id, since a publisher's guid can change or repeat. The time sets databases apart.
fn iri(kind: &str, id: i64, stored: Time) -> String {
    format!("urn:mannerly:{kind}:{id}:{}", stored.unix_micros())
}
