//! An app that follows the change log has the reader's timeline, and hears of each change once.

use std::collections::BTreeMap;

use mannerly_store::entries::changes::{ChangeKind, LoggedChange};
use mannerly_store::entries::{Entry, EntryId};

use super::model::Reader;
use super::web::PostId;
use crate::Engine;
use crate::feeds::tests::client::{Client, timeline};
use crate::readers::EntryFilter;

type Titles = BTreeMap<EntryId, Option<String>>;

pub struct App {
    client: Client,
    titles: Titles,
}

pub fn post_of(entry: &Entry) -> PostId {
    entry.post.guid.as_ref().unwrap().parse().unwrap()
}

pub fn name_of(reader: Reader) -> String {
    format!("reader-{reader}")
}

impl App {
    pub fn of(reader: Reader) -> Self {
        Self { client: Client::of(&name_of(reader)), titles: Titles::new() }
    }

    /// Returns the changes since it last asked.
    pub async fn follow(&mut self, engine: &Engine) -> Vec<LoggedChange> {
        let changes = self.client.try_follow(engine).await.unwrap();
        for LoggedChange { change, entry, cursor, .. } in &changes {
            println!("{}: {change:?} {} at {cursor}", self.client.reader, entry.id);
            let had_it = match change {
                ChangeKind::Withdrawn => self.titles.remove(&entry.id),
                _ => self.titles.insert(entry.id, entry.post.title.clone()),
            };
            assert_eq!(had_it.is_none(), *change == ChangeKind::Created);
        }
        assert_eq!(self.titles, self.timeline(engine).await);
        changes
    }

    /// The log does not say which posts go with a subscription that has ended.
    pub async fn drop_unfollowed(&mut self, engine: &Engine) {
        let followed = self.timeline(engine).await;
        self.titles.retain(|id, _| followed.contains_key(id));
    }

    async fn timeline(&self, engine: &Engine) -> Titles {
        let filter = EntryFilter { reader: Some(self.client.reader.clone()), ..Default::default() };
        let entries = timeline(engine, filter).await;
        entries.into_iter().map(|entry| (entry.id, entry.post.title)).collect()
    }
}
