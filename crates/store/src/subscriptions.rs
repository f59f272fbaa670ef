//! What each reader has chosen for a feed that they follow.

use std::collections::{BTreeSet, HashMap};

use mannerly_formats::subscriptions::Folder;
use mannerly_policy::Time;
use serde::Serialize;
use utoipa::ToSchema;

use crate::ids::{FeedId, ReaderId};
use crate::sql::{Dialect, Rows, from_row, params, text_column};
use crate::{Result, Tx};

/// One reader's choices for a feed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Subscription {
    /// What the reader calls the feed. Null if they go by its own title.
    pub title: Option<String>,
    /// Paths such as `Tech/Rust`, sorted.
    #[schema(value_type = Vec<String>)]
    pub folders: BTreeSet<Folder>,
    pub boost: bool,
    /// Whether each new entry's article is fetched from its page.
    pub full_text: bool,
}

/// A reader who follows a feed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Subscriber {
    #[serde(skip)]
    pub id: ReaderId,
    pub name: String,
    pub plan: String,
    pub last_seen: Option<Time>,
    pub subscription: Subscription,
}

/// One of a reader's folders.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct FolderSize {
    /// Its path, such as `Tech/Rust`.
    pub folder: String,
    /// Without those that are only in the folders beneath it.
    pub feeds: u64,
}

/// A subscription as it is stored, and as it is to be.
pub struct SubscriptionEdit {
    pub feed: FeedId,
    pub before: Subscription,
    pub after: Subscription,
}

text_column!(Folder);
from_row!(FolderSize: folder, feeds);

/// Of those among the feeds that the reader follows.
pub fn of_reader(
    tx: &Tx,
    reader: ReaderId,
    feeds: impl IntoIterator<Item = FeedId>,
) -> Result<HashMap<FeedId, Subscription>> {
    let keys: Vec<_> = feeds.into_iter().map(|feed| (reader, feed)).collect();
    Ok(get_all(tx, &keys)?.into_iter().map(|((_, feed), found)| (feed, found)).collect())
}

/// In the order in which the readers were created.
pub fn subscribers(
    tx: &Tx,
    feed: FeedId,
    after: ReaderId,
    limit: usize,
) -> Result<Vec<Subscriber>> {
    let sql = "SELECT id, name, plan, last_seen FROM subscriptions JOIN readers ON id = reader_id
               WHERE feed_id = ?1 AND reader_id > ?2 ORDER BY reader_id LIMIT ?3";
    with_subscriptions(tx, feed, tx.all(sql, params![feed, after, limit])?)
}

/// The reader called `first` leads, and those who boost the feed come next.
pub fn foremost_subscribers(
    tx: &Tx,
    feed: FeedId,
    first: &str,
    limit: usize,
) -> Result<Vec<Subscriber>> {
    let sql = "SELECT id, name, plan, last_seen FROM subscriptions JOIN readers ON id = reader_id
               WHERE feed_id = ?1
               ORDER BY CASE WHEN name = ?2 THEN 0 ELSE 1 END, boost DESC, id LIMIT ?3";
    with_subscriptions(tx, feed, tx.all(sql, params![feed, first, limit])?)
}

/// Those that hold a feed themselves, in the order of their paths.
pub fn folders(tx: &Tx, reader: ReaderId, after: &str, limit: usize) -> Result<Vec<FolderSize>> {
    tx.all(
        "SELECT folder, count(*) FROM subscription_folders WHERE reader_id = ?1 AND folder > ?2
         GROUP BY folder ORDER BY folder LIMIT ?3",
        params![reader, after, limit],
    )
}

/// The reader's feeds in a folder or beneath it, in order.
pub fn feeds_in_folder(
    tx: &Tx,
    reader: ReaderId,
    folder: &Folder,
    after: FeedId,
    limit: usize,
) -> Result<Vec<FeedId>> {
    let (low, high) = folder.beneath();
    tx.all(
        "SELECT feed_id FROM subscriptions s
         WHERE reader_id = ?1 AND feed_id > ?2 AND EXISTS (
             SELECT 1 FROM subscription_folders f
             WHERE f.feed_id = s.feed_id AND f.reader_id = ?1
                 AND (folder = ?3 OR (folder > ?4 AND folder < ?5)))
         ORDER BY feed_id LIMIT ?6",
        params![reader, after, folder, low, high, limit],
    )
}

/// No feed may be given twice.
pub fn save_all(tx: &Tx, reader: ReaderId, edits: &[SubscriptionEdit]) -> Result<()> {
    let (mut choices, mut left, mut entered) = (Rows::default(), Rows::default(), Rows::default());
    for SubscriptionEdit { feed, before, after } in edits {
        choices.push(params![reader, feed, after.title, after.boost, after.full_text]);
        for folder in before.folders.difference(&after.folders) {
            left.push(params![reader, folder, feed]);
        }
        for folder in after.folders.difference(&before.folders) {
            entered.push(params![reader, folder, feed]);
        }
    }
    tx.update_rows("subscriptions", "reader_id, feed_id", "title, boost, full_text", choices)?;
    delete_folders(tx, "reader_id, folder, feed_id", "reader, path, feed", left)?;
    tx.insert_rows("subscription_folders (reader_id, folder, feed_id)", "", entered)
}

pub(crate) fn remove_from_folders(tx: &Tx, reader: ReaderId, feeds: &[FeedId]) -> Result<()> {
    delete_folders(tx, "reader_id, feed_id", "reader, feed", Rows::each_after(reader, feeds))
}

/// Hands the choices for a merged feed to its target, which its readers must already follow. A
/// title that the target has stays, and all else is added.
pub(crate) fn hand_over(tx: &Tx, feed: FeedId, into: FeedId) -> Result<()> {
    for sql in [
        "UPDATE subscriptions SET
             title = coalesce(subscriptions.title, merged.title),
             full_text = CASE WHEN merged.full_text = 1 THEN 1 ELSE subscriptions.full_text END
         FROM subscriptions merged
         WHERE merged.feed_id = ?1 AND (merged.title IS NOT NULL OR merged.full_text = 1)
             AND subscriptions.feed_id = ?2 AND subscriptions.reader_id = merged.reader_id",
        "INSERT INTO subscription_folders (reader_id, folder, feed_id)
         SELECT reader_id, folder, ?2 FROM subscription_folders WHERE feed_id = ?1
         ON CONFLICT DO NOTHING",
    ] {
        tx.execute(sql, params![feed, into])?;
    }
    let sql = "UPDATE subscriptions SET title = NULL, full_text = 0
               WHERE feed_id = ?1 AND (title IS NOT NULL OR full_text = 1)";
    tx.execute(sql, params![feed])?;
    tx.execute("DELETE FROM subscription_folders WHERE feed_id = ?1", params![feed])
}

/// Each row has the values of `columns`, under the names of `keys`.
fn delete_folders(tx: &Tx, columns: &str, keys: &str, rows: Rows) -> Result<()> {
    let source = match tx.dialect() {
        Dialect::Sqlite => format!("WHERE ({columns}) = (SELECT {keys} FROM batch)"),
        Dialect::Postgres => format!("USING batch WHERE ({columns}) = ({keys})"),
    };
    tx.execute_for_rows(keys, &format!("DELETE FROM subscription_folders {source}"), rows)
}

fn get_all(
    tx: &Tx,
    keys: &[(ReaderId, FeedId)],
) -> Result<HashMap<(ReaderId, FeedId), Subscription>> {
    let mut rows = Rows::default();
    for (reader, feed) in keys {
        rows.push(params![reader, feed]);
    }
    let sql = "SELECT reader, feed, title, boost, full_text, folder
               FROM batch CROSS JOIN subscriptions s
               LEFT JOIN subscription_folders f
                   ON f.feed_id = s.feed_id AND f.reader_id = s.reader_id
               WHERE s.reader_id = reader AND s.feed_id = feed";
    let mut found = HashMap::new();
    tx.each_for_rows("reader, feed", sql, rows, |(key, (title, boost, full_text), folder)| {
        let unfiled = Subscription { title, folders: BTreeSet::new(), boost, full_text };
        let subscription = found.entry(key).or_insert(unfiled);
        if let Some(folder) = folder {
            subscription.folders.insert(folder);
        }
    })?;
    Ok(found)
}

fn with_subscriptions(
    tx: &Tx,
    feed: FeedId,
    readers: Vec<(ReaderId, String, String, Option<Time>)>,
) -> Result<Vec<Subscriber>> {
    let keys: Vec<_> = readers.iter().map(|&(reader, ..)| (reader, feed)).collect();
    let mut subscriptions = get_all(tx, &keys)?;
    let mut subscribers = Vec::new();
    for (id, name, plan, last_seen) in readers {
        let subscription = subscriptions.remove(&(id, feed)).unwrap_or_default();
        subscribers.push(Subscriber { id, name, plan, last_seen, subscription });
    }
    Ok(subscribers)
}
