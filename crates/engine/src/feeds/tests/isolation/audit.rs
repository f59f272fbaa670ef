//! What must hold of each reader, at any time.

use std::collections::BTreeMap;

use mannerly_store::entries::EntryId;
use mannerly_store::feeds::FeedId;

use super::change_log::{App, name_of, post_of};
use super::model::Reader;
use super::run::{READERS, Run, keyed_page_of, secret_of};
use super::web::{PAGES, PostId, SECRET};
use crate::feeds::tests::client::{Client, try_mirror};

/// All that a reader's app has been given.
pub struct Witness {
    client: Client,
    entries: Vec<(EntryId, PostId)>,
    pub feeds: Vec<FeedId>,
    pub app: App,
}

impl Witness {
    pub fn of(reader: Reader) -> Self {
        Self {
            client: Client::of(&name_of(reader)),
            entries: Vec::new(),
            feeds: Vec::new(),
            app: App::of(reader),
        }
    }
}

impl Run {
    pub async fn audit_all(&mut self) {
        for reader in 0..READERS {
            self.audit(reader).await;
        }
        let figures = format!(
            "{:?} {:?}",
            self.world.scheduler.totals(),
            self.world.door().governors().totals()
        );
        assert!(!figures.contains(SECRET));
    }

    pub async fn audit(&mut self, reader: Reader) {
        let witness = &mut self.witnesses[reader];
        let arrived = witness.client.try_read(&self.world).await.unwrap();
        for entry in arrived {
            println!(
                "{reader} gets post {} from feed {} at {}",
                post_of(&entry),
                entry.feed_id,
                entry.cursor
            );
            witness.entries.push((entry.id, post_of(&entry)));
        }
        witness.app.follow(&self.world).await;
        self.audit_posts(reader);
        self.audit_data(reader).await;
    }

    /// Two feeds that list the same post each bring it, so it may come once for each subscription.
    fn audit_posts(&self, reader: Reader) {
        let mut arrivals = BTreeMap::<PostId, usize>::new();
        for &(_, post) in &self.witnesses[reader].entries {
            *arrivals.entry(post).or_default() += 1;
        }
        let own = || self.model.subscriptions.iter().filter(|one| one.reader == reader);
        let withdrawals = |post: PostId| self.web.lock().posts[post].withdrawals as usize;
        for post in own().flat_map(|one| &one.owed) {
            assert!(
                arrivals.contains_key(post) || withdrawals(*post) > 0,
                "reader {reader} lacks post {post}"
            );
        }
        for (post, times) in arrivals {
            let sources = own().filter(|one| one.allowed.contains(&post)).count();
            // Once it is restored, a merge may bring it in place of the withdrawn copy.
            let allowed = sources * (1 + withdrawals(post).div_ceil(2));
            assert!(
                times <= allowed,
                "reader {reader} got post {post} {times} times, not {allowed}"
            );
        }
    }

    /// An edit reaches each reader whose feed lists the post, once.
    pub async fn audit_edit(&mut self, post: PostId) {
        for reader in 0..READERS {
            let changes = self.witnesses[reader].app.follow(&self.world).await;
            assert!(
                changes.iter().all(|one| post_of(&one.entry) == post && one.changed == ["title"])
            );
            let own = self.model.subscriptions.iter().filter(|one| one.reader == reader);
            let sources = Vec::from_iter(own.filter(|one| one.allowed.contains(&post)));
            assert!(changes.len() <= sources.len());
            if let [only] = sources[..] {
                assert_eq!(changes.len(), usize::from(self.model.lists(only, post)), "{reader}");
            }
        }
    }

    /// Every id still resolves, and nothing that the reader can get holds another's secret.
    async fn audit_data(&self, reader: Reader) {
        let (witness, mut data) = (&self.witnesses[reader], String::new());
        for &(id, post) in &witness.entries {
            let entry = self.world.entries.get(id).await.unwrap();
            assert_eq!(post_of(&entry), post);
            data += &serde_json::to_string(&entry).unwrap();
        }
        for &id in &witness.feeds {
            data +=
                &serde_json::to_string(&self.world.feeds.get(id.into()).await.unwrap()).unwrap();
        }
        let followed =
            self.world.subscriptions.list(&name_of(reader), None, FeedId(0), 99).await.unwrap();
        assert_eq!(followed.len(), self.model.addresses_of(reader).len());
        for feed in followed {
            data += &try_mirror(&self.world, &feed.mirror_url).await.unwrap().unwrap();
        }
        for feed in self.world.subscriptions.export(&name_of(reader)).await.unwrap() {
            data += feed.url.as_str();
        }
        if let Some(own) = secret_of(reader) {
            data = data.replace(own, "");
        }
        assert!(!data.contains(SECRET), "reader {reader} sees {data}");
    }

    /// A credential goes with its reader. A key in a URL is the operator's to erase.
    pub async fn erase_all_secrets(&mut self) {
        for reader in (0..READERS).filter(|&reader| secret_of(reader).is_some()) {
            self.remove(reader).await;
        }
        for page in (0..READERS).filter_map(keyed_page_of) {
            // Its reader may never have added it.
            let _ = self.world.feeds.erase(PAGES[page].parse().unwrap()).await;
        }
        let backup = self.world.engine.backup().await;
        let backup = String::from_utf8_lossy(&backup);
        assert!(backup.contains(&name_of(0)), "text can be read in the backup");
        let found = backup.find(SECRET).map(|at| backup[at..].chars().take(40).collect::<String>());
        assert_eq!(found, None);

        for reader in (0..READERS).filter(|&reader| secret_of(reader).is_none()) {
            let kept = self.world.subscriptions.export(&name_of(reader)).await.unwrap();
            assert_eq!(kept.len(), self.model.addresses_of(reader).len());
        }
    }
}
