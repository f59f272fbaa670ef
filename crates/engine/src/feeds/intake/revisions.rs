//! What documents do to the entries that readers already have: edits and withdrawals.

use std::collections::HashMap;

use mannerly_formats::feed::{Enclosure, ParsedEntry};
use mannerly_policy::Time;
use mannerly_store::entries::changes::{self, Revision, RevisionKind};
use mannerly_store::entries::{self, Entry, EntryId, EntryWrites, Post, duplicates, withdrawals};
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, articles};

use super::changes::{Changes, ComparedFields, EntryChange};
use super::difference::{changed_fields, follow_edit};
use crate::feeds::FeedTransaction;

#[derive(Default)]
pub(crate) struct Revisions {
    logged: Vec<Revision>,
    /// When each entry was withdrawn, or `None` if it stands again.
    withdrawals: Vec<(EntryId, Option<Time>)>,
    /// The new posts of entries that stand in for edited ones.
    followed: Vec<(EntryId, Post)>,
    /// Entries whose page gave no article, and that now link to another.
    relinked: Vec<(EntryId, FeedId)>,
}

/// What a document says of a stored entry.
#[derive(Clone, Copy)]
enum Notice<'a> {
    Listed { post: &'a Post, parsed: &'a ParsedEntry, compared: ComparedFields },
    Withdrawn(Time),
}

impl Notice<'_> {
    fn is_tombstone_from_before(self, post: &Post) -> bool {
        matches!(self, Self::Withdrawn(when) if Some(when) < post.updated.or(post.published))
    }
}

impl Revisions {
    pub fn among<'a>(
        tx: &FeedTransaction,
        documents: impl IntoIterator<Item = &'a Changes>,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        for changes in documents {
            for (index, change, post) in &changes.entries {
                if let EntryChange::Rewrite(id, compared) | EntryChange::Release(id, compared) =
                    *change
                {
                    let parsed = &changes.parsed.document.entries[*index];
                    notices.push((id, Notice::Listed { post, parsed, compared }));
                }
            }
            for &(id, when) in &changes.withdrawn {
                notices.push((id, Notice::Withdrawn(when.unwrap_or(tx.now).min(tx.now))));
            }
        }
        let stored = stored_entries(tx, notices.iter().map(|&(id, _)| id))?;
        // A post that was published again may leave its feed before its old tombstone does.
        let buried = notices.iter().filter(|(_, notice)| matches!(notice, Notice::Withdrawn(_)));
        let restored = withdrawals::restored_among(tx, buried.map(|&(id, _)| id))?;
        let mut revisions = Self::default();
        let mut revised = HashMap::new();
        for (id, notice) in notices {
            if let Some(entry) = stored.get(&id)
                && !(restored.contains(&id) && notice.is_tombstone_from_before(&entry.post))
                && revisions.add(entry, notice)
            {
                revised.insert(id, (entry, notice));
            }
        }

        // The readers of a merged feed have its copy of a post, and never get the target's.
        let pairs = duplicates::stand_ins(tx, revised.keys().copied())?;
        let copies = stored_entries(tx, pairs.iter().map(|&(_, copy)| copy))?;
        for (original, copy) in pairs {
            if let (Some(&(original, notice)), Some(copy)) =
                (revised.get(&original), copies.get(&copy))
            {
                revisions.add_to_copy(copy, original, notice);
            }
        }
        Ok(revisions)
    }

    /// How many of the feed's entries they change.
    pub(super) fn count_in(&self, feed: FeedId) -> u32 {
        self.logged.iter().map(|revision| u32::from(revision.feed == feed)).sum()
    }

    /// They take positions in the log. It must come before a release, so that those to whom the
    /// entry is then new are not told of its edit too.
    pub(super) fn store(&self, tx: &FeedTransaction) -> Result<()> {
        let mut posts = EntryWrites::default();
        for (id, post) in &self.followed {
            posts.replace(*id, post);
        }
        posts.write(tx)?;
        withdrawals::set_all(tx, &self.withdrawals)?;
        articles::queue(tx, &self.relinked)?;
        let revised = self.logged.iter().map(|revision| revision.entry);
        changes::forget_edits(tx, revised, tx.now - tx.config.retention.events)?;
        changes::announce(tx, &self.logged, tx.now)
    }

    /// False if the notice changes nothing for a reader.
    fn add(&mut self, entry: &Entry, notice: Notice) -> bool {
        let (kind, fields) = match (notice, entry.withdrawn) {
            (Notice::Withdrawn(_), Some(_)) => return false,
            (Notice::Withdrawn(when), None) => {
                self.withdrawals.push((entry.id, Some(when)));
                (RevisionKind::Withdrawn, Vec::new())
            }
            (Notice::Listed { .. }, Some(_)) => {
                self.withdrawals.push((entry.id, None));
                (RevisionKind::Restored, vec!["withdrawn".to_owned()])
            }
            (Notice::Listed { post, parsed, compared }, None) => {
                let fields = match compared {
                    ComparedFields::All => changed_fields(&entry.post, post),
                    ComparedFields::Former => changed_former_fields(&entry.post, post, parsed),
                    ComparedFields::None => Vec::new(),
                };
                if fields.is_empty() {
                    return false;
                }
                (RevisionKind::Edited, fields)
            }
        };
        let has_new_link = fields.iter().any(|field| field == "url" || field == "original_url");
        if has_new_link && entry.full_text_error.is_some() {
            self.relinked.push((entry.id, entry.feed_id));
        }
        self.logged.push(Revision { entry: entry.id, feed: entry.feed_id, kind, fields });
        true
    }

    fn add_to_copy(&mut self, copy: &Entry, original: &Entry, notice: Notice) {
        let Notice::Listed { post, parsed, .. } = notice else {
            self.add(copy, notice);
            return;
        };
        let post = follow_edit(&copy.post, &original.post, post);
        if self.add(copy, Notice::Listed { post: &post, parsed, compared: ComparedFields::All }) {
            self.followed.push((copy.id, post));
        }
    }
}

fn stored_entries(
    tx: &FeedTransaction,
    ids: impl IntoIterator<Item = EntryId>,
) -> Result<HashMap<EntryId, Entry>> {
    Ok(entries::get_many(tx, ids)?.into_iter().map(|entry| (entry.id, entry)).collect())
}

fn changed_former_fields(stored: &Post, post: &Post, parsed: &ParsedEntry) -> Vec<String> {
    let post = without_details(post, parsed);
    let fields = changed_fields(stored, &post);
    // A new token has made the entry look edited, and today's sanitiser keeps more of its HTML.
    let has_new_token = stored.enclosures != post.enclosures;
    if has_new_token && fields == ["content_html"] { Vec::new() } else { fields }
}

/// The post as it would have been stored before details were kept.
fn without_details(post: &Post, parsed: &ParsedEntry) -> Post {
    let bare = |file: &Enclosure| Enclosure {
        url: file.url.clone(),
        media_type: file.media_type.clone(),
        length: file.length,
        ..Enclosure::default()
    };
    Post {
        enclosures: parsed.enclosures.iter().map(bare).collect(),
        comments_url: None,
        original_url: None,
        podcast: None,
        ..post.clone()
    }
}
