//! The write that stores what a document has changed.

use mannerly_policy::identity::{Marks, link_mark, without_query};
use mannerly_policy::schedule::post_time;
use mannerly_store::Result;
use mannerly_store::entries::marks::{self, Stamp};
use mannerly_store::entries::{self, EntryId, Post, listings, withheld};
use mannerly_store::events::{self, Event, EventKind};
use mannerly_store::feeds::Feed;

use super::compare::Change;
use super::{Prepared, Taken};
use crate::feeds::Planner;

impl Planner<'_> {
    pub(super) fn apply(&self, feed: &mut Feed, prepared: Prepared) -> Result<Taken> {
        let Prepared { steps, kept: mut listing, shares_none, .. } = prepared;
        let first_fetch = !feed.facts.fetched;
        let mut taken = Taken { first_fetch, possible_gap: shares_none, ..Taken::default() };
        feed.version += u64::from(!steps.is_empty());

        let arrivals = steps.iter().filter(|(change, ..)| change.takes_a_position()).count();
        let mut position =
            if arrivals > 0 { entries::reserve(self.tx, arrivals)? } else { Default::default() };
        let mut created = Vec::<(EntryId, Marks)>::new();
        for (change, stamp, post) in steps {
            let id = change.id().unwrap_or(EntryId(position.0));
            match change {
                Change::Create => {
                    self.create(feed, id, &stamp, &post, &mut taken)?;
                    created.push((id, stamp.marks));
                }
                Change::Relabel(_) => {
                    marks::update(self.tx, id, &stamp)?;
                    entries::relabel(self.tx, id, &post)?;
                }
                Change::Rewrite(_) => self.rewrite(id, &stamp, &post, &mut taken)?,
                Change::Release(_) => {
                    self.rewrite(id, &stamp, &post, &mut taken)?;
                    withheld::release(self.tx, id, position)?;
                }
                Change::Keep(_) => {}
            }
            position.0 += i64::from(change.takes_a_position());
            listing.push((stamp.digest, id));
        }
        if arrivals > created.len() {
            withheld::forget_unawaited(self.tx, feed.id)?;
        }
        self.pair_new_entries(feed, &created)?;
        listings::set(self.tx, feed.id, &listing).map(|()| taken)
    }

    fn create(
        &self,
        feed: &mut Feed,
        id: EntryId,
        stamp: &Stamp,
        post: &Post,
        taken: &mut Taken,
    ) -> Result<()> {
        let posted = post_time(post.published, taken.first_fetch, self.now);
        marks::insert(self.tx, id, feed.id, stamp, posted)?;
        entries::insert(self.tx, id, feed.id, post, self.now)?;
        self.announce_entry(EventKind::EntryCreated, id, taken.first_fetch)?;
        if let Some(posted) = posted {
            feed.facts.posts.add(posted, self.rules(), self.now);
            taken.oldest_new = Some(taken.oldest_new.map_or(posted, |oldest| oldest.min(posted)));
        }
        taken.created += 1;
        Ok(())
    }

    fn rewrite(&self, id: EntryId, stamp: &Stamp, post: &Post, taken: &mut Taken) -> Result<()> {
        marks::update(self.tx, id, stamp)?;
        // Retention may have removed it.
        let Some(stored) = entries::get(self.tx, id)? else { return Ok(()) };
        entries::replace(self.tx, id, post)?;
        if !is_edit(stored.post, post.clone()) {
            return Ok(());
        }
        taken.edited += 1;
        self.announce_entry(EventKind::EntryUpdated, id, false)
    }

    fn announce_entry(&self, kind: EventKind, entry: EntryId, backfill: bool) -> Result<()> {
        let event = Event { at: self.now, kind, backfill, subject: entry.0, data: None };
        events::append(self.tx, &event)
    }
}

/// Whether a reader would see a difference. A token in the URL of an enclosure makes none.
fn is_edit(old: Post, new: Post) -> bool {
    let link = |post: &Post| post.url.as_deref().map(link_mark);
    link(&old) != link(&new) || substance(old) != substance(new)
}

fn substance(mut post: Post) -> Post {
    for enclosure in &mut post.enclosures {
        // It may be the entry's picture too.
        post.image.take_if(|image| *image == enclosure.url);
        enclosure.url.truncate(without_query(&enclosure.url).len());
    }
    Post { guid: None, url: None, updated: None, ..post }
}
