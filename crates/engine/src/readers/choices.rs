//! Changing what a reader has chosen for a feed: its title, folders, full text and boost.

use std::collections::BTreeSet;

use mannerly_formats::subscriptions::{Folder, MOST_FOLDERS, checked_title, too_many_folders};
use mannerly_policy::Note;
use mannerly_store::articles;
use mannerly_store::feeds::{self, FeedId};
use mannerly_store::readers::ReaderId;
use mannerly_store::subscriptions::{self, Subscription, SubscriptionEdit};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::feeds::{FeedTransaction, schedule};
use crate::patch::present;
use crate::{Error, Result};

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SubscriptionChange {
    /// The reader's own title, of up to 500 characters. Null or a blank one clears it.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub title: Option<Option<String>>,
    /// All the folders that it is to be in: up to 100 paths such as `Tech/Rust`, of up to 500
    /// characters each. Within one name a slash is written `\/`.
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub folders: Option<Vec<String>>,
    /// Whether each new entry's article is fetched from its page.
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub full_text: Option<bool>,
    /// Whether the feed is checked as often as can be. The reader's plan has to allow it.
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub boost: Option<bool>,
}

/// A [`SubscriptionChange`] that is within the limits.
pub(super) struct CheckedChange {
    title: Option<Option<String>>,
    folders: Option<BTreeSet<Folder>>,
    full_text: Option<bool>,
    boost: Option<bool>,
}

impl SubscriptionChange {
    pub(super) fn checked(self) -> Result<CheckedChange> {
        let title = self.title.map(|title| checked_title(&title.unwrap_or_default()));
        let folders = self.folders.as_deref().map(checked_folders);
        Ok(CheckedChange {
            title: title.transpose().map_err(Error::Invalid)?,
            folders: folders.transpose()?,
            full_text: self.full_text,
            boost: self.boost,
        })
    }
}

impl CheckedChange {
    pub fn require_allowed(&self, tx: &FeedTransaction, reader: &str, plan: &str) -> Result<()> {
        if self.boost != Some(true) || tx.follower(plan, None, true).plan.boost {
            return Ok(());
        }
        let plans = tx.config.plans.iter();
        let able: Vec<_> = plans.filter(|(_, plan)| plan.boost).map(|(name, _)| name).collect();
        let message = format!(
            "the reader {reader:?} is on the {plan} plan, which may not boost a feed; the plans \
             that may: {}",
            if able.is_empty() { "none".to_owned() } else { able.join(", ") }
        );
        Err(Error::NotAllowed(Note::new("boost_not_allowed", message)))
    }

    /// False if the reader does not follow the feed.
    pub fn apply(self, tx: &FeedTransaction, reader: ReaderId, feed: FeedId) -> Result<bool> {
        let Some(before) = subscriptions::of_reader(tx, reader, [feed])?.remove(&feed) else {
            return Ok(false);
        };
        let after = Subscription {
            title: self.title.unwrap_or_else(|| before.title.clone()),
            folders: self.folders.unwrap_or_else(|| before.folders.clone()),
            full_text: self.full_text.unwrap_or(before.full_text),
            boost: self.boost.unwrap_or(before.boost),
        };
        save(tx, reader, vec![SubscriptionEdit { feed, before, after }])?;
        Ok(true)
    }
}

/// Typed paths, for one subscription.
pub fn checked_folders(paths: &[String]) -> Result<BTreeSet<Folder>> {
    let folders: Result<BTreeSet<_>, _> = paths.iter().map(|path| path.parse()).collect();
    let folders = folders.map_err(Error::Invalid)?;
    if folders.len() > MOST_FOLDERS {
        return Err(Error::Invalid(too_many_folders()));
    }
    Ok(folders)
}

/// Stores the edits, with what follows from them for their feeds.
pub(super) fn save(
    tx: &FeedTransaction,
    reader: ReaderId,
    mut edits: Vec<SubscriptionEdit>,
) -> mannerly_store::Result<()> {
    edits.retain(|edit| edit.before != edit.after);
    subscriptions::save_all(tx, reader, &edits)?;

    let full_texts = edits.iter().filter(|edit| edit.after.full_text && !edit.before.full_text);
    articles::queue_latest(tx, full_texts.map(|edit| edit.feed))?;

    let boosts = edits.iter().filter(|edit| edit.before.boost != edit.after.boost);
    let mut feeds: Vec<_> =
        feeds::get_all(tx, boosts.map(|edit| edit.feed))?.into_values().collect();
    schedule::count_readers(tx, &mut feeds)?;
    schedule::save_all(tx, &mut feeds)
}
