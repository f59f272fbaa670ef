//! Following all the feeds of a list. It adds to what the reader has, and undoes nothing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use mannerly_formats::subscriptions::{
    ListedFeed, MOST_FOLDERS, Rejected, SubscriptionList, too_many_folders,
};
use mannerly_store::feeds::{FeedAccess, FeedId};
use mannerly_store::readers::Reader;
use mannerly_store::subscriptions::{self, Subscription, SubscriptionEdit};
use serde::Serialize;
use utoipa::ToSchema;

use super::following::Following;
use super::{Privacy, choices};
use crate::Result;
use crate::feeds::replan::{self, FEEDS_PER_WRITE};
use crate::feeds::{FeedContext, FeedTransaction, lookup, view};

/// After this long a write takes no more of a list.
const IMPORT_PART: Duration = Duration::from_millis(50);
/// On SQLite each commit of an import rewrites much of two indexes, so it makes fewer.
const IMPORT_PART_ON_SQLITE: Duration = Duration::from_millis(250);

/// What became of a list of feeds.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Import {
    /// Feeds that the reader did not follow before.
    pub added: u64,
    pub already_followed: u64,
    pub rejected: Vec<Rejected>,
    /// One for each line that was taken, in the list's order.
    pub feeds: Vec<ImportedFeed>,
}

/// The feed that a line of a list stands for.
#[derive(Debug, Serialize, ToSchema)]
pub struct ImportedFeed {
    pub line: usize,
    pub id: FeedId,
    /// With `***` in place of a password.
    pub url: String,
    /// False if the reader followed it already, also by an earlier line.
    pub added: bool,
}

/// A long list is stored in parts, so that other writers get their turns.
pub(super) async fn run(
    context: &FeedContext,
    reader: &str,
    list: SubscriptionList,
    privacy: Privacy,
) -> Result<Import> {
    let mut import = Import { rejected: list.rejected, ..Import::default() };
    let is_shared = context.store.location().is_shared();
    let time = if is_shared { IMPORT_PART } else { IMPORT_PART_ON_SQLITE };
    let mut rest = list.feeds.into_iter();
    while rest.len() > 0 {
        let (name, privacy) = (reader.to_owned(), privacy.clone());
        let part = context.try_write_and_wake(move |tx| {
            import_part(tx, &name, &mut rest, &privacy, time, &mut import)?;
            Ok((import, rest))
        });
        (import, rest) = part.await?;
    }
    import.added = import.feeds.iter().filter(|feed| feed.added).count() as u64;
    import.already_followed = import.feeds.len() as u64 - import.added;
    Ok(import)
}

/// Takes as much of the list as one write has time for.
fn import_part(
    tx: &FeedTransaction,
    reader: &str,
    list: &mut impl ExactSizeIterator<Item = ListedFeed>,
    privacy: &Privacy,
    time: Duration,
    import: &mut Import,
) -> Result<()> {
    let started = Instant::now();
    let (reader, _) = lookup::reader_or_new(tx, reader)?;
    replan::note_config(tx)?;
    let access = privacy.access_for(reader.id);
    let own_access = FeedAccess { owner: Some(reader.id), ..access.clone() };
    let mut following = Following::default();
    loop {
        let lines: Vec<_> = list.take(FEEDS_PER_WRITE).collect();
        for lines in lines.chunk_by(|one, next| one.private == next.private) {
            let access = if lines[0].private { &own_access } else { &access };
            import_lines(tx, &reader, lines, access, &mut following, import)?;
        }
        if list.len() == 0 || started.elapsed() >= time {
            return Ok(following.finish(tx, reader.id)?);
        }
    }
}

fn import_lines(
    tx: &FeedTransaction,
    reader: &Reader,
    lines: &[ListedFeed],
    access: &FeedAccess,
    following: &mut Following,
    import: &mut Import,
) -> mannerly_store::Result<()> {
    let urls: Vec<_> = lines.iter().map(|listed| &listed.url).unique().cloned().collect();
    let followed = following.add(tx, reader, &urls, access)?;
    let old_feeds = followed.iter().filter(|one| !one.is_new).map(|one| one.feed);
    let mut stored = subscriptions::of_reader(tx, reader.id, old_feeds)?;

    let mut at_url = HashMap::new();
    let mut edits = Vec::new();
    for (url, one) in urls.iter().zip(&followed) {
        at_url.insert(url, edits.len());
        let before = stored.remove(&one.feed).unwrap_or_default();
        edits.push(SubscriptionEdit { feed: one.feed, after: before.clone(), before });
    }
    let mut is_new: Vec<_> = followed.iter().map(|one| one.is_new).collect();
    for listed in lines {
        let index = at_url[&listed.url];
        import.rejected.extend(add_choices(&mut edits[index].after, listed));
        import.feeds.push(ImportedFeed {
            line: listed.line,
            id: edits[index].feed,
            url: view::shown_url(&listed.url),
            added: std::mem::take(&mut is_new[index]),
        });
    }
    choices::save(tx, reader.id, edits)
}

/// Returns the first folder for which there was no room.
fn add_choices(subscription: &mut Subscription, listed: &ListedFeed) -> Option<Rejected> {
    if subscription.title.is_none() {
        subscription.title.clone_from(&listed.title);
    }
    subscription.full_text |= listed.full_text;
    for folder in &listed.folders {
        if subscription.folders.len() >= MOST_FOLDERS && !subscription.folders.contains(folder) {
            return Some(Rejected::label(listed.line, folder.as_ref(), too_many_folders()));
        }
        subscription.folders.insert(folder.clone());
    }
    None
}
