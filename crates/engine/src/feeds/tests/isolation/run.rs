//! The steps of one run, each taken by the engine and by the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use mannerly_fetch::Reply;
use mannerly_formats::urls;
use mannerly_policy::{HOUR, MINUTE, SECOND};
use mannerly_store::feeds::{self, Feed, FeedSelection};
use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::audit::Witness;
use super::change_log::name_of;
use super::model::{Address, Model, Reader, Way};
use super::web::{Credential, HUB, OPEN_PAGES, PAGES, Page, PostId, Redirect, SECRET, Web, key_of};
use crate::feeds::Which;
use crate::feeds::lookup;
use crate::feeds::tests::world::World;
use crate::readers::Privacy;
use crate::websub::test_hub::Asked;

/// Each of the first five has one secret: a credential, or a page with a key. The rest have none.
pub const READERS: usize = 7;

pub fn credential_of(reader: Reader) -> Option<Credential> {
    Credential::ALL.get(reader).copied()
}

pub fn keyed_page_of(reader: Reader) -> Option<Page> {
    (OPEN_PAGES..PAGES.len()).nth(reader.checked_sub(Credential::ALL.len())?)
}

pub fn secret_of(reader: Reader) -> Option<&'static str> {
    credential_of(reader).map(Credential::secret).or_else(|| key_of(keyed_page_of(reader)?))
}

fn address_of(feed: &Feed, reader: Reader) -> Address {
    let url = urls::without_credentials(feed.url.clone());
    let way = match credential_of(reader) {
        _ if feed.access.owner.is_some() => Way::Own(reader),
        Some(credential) if feed.is_private() => Way::With(credential),
        _ => Way::Open,
    };
    Address { page: PAGES.iter().position(|page| *page == url.as_str()).unwrap(), way }
}

pub struct Run {
    pub world: World,
    pub model: Model,
    pub witnesses: Vec<Witness>,
    /// Those that a feed took.
    pub pushes: usize,
    pub web: Arc<Mutex<Web>>,
    unverified: Arc<Mutex<Vec<Asked>>>,
    /// The hub's subscriptions, by their callback.
    callbacks: BTreeMap<String, Asked>,
    rng: Rng,
}

impl Run {
    pub async fn new(seed: u64) -> Self {
        let (world, web) = (World::new().await, Arc::new(Mutex::new(Web::default())));
        for (page, url) in PAGES.into_iter().enumerate() {
            let web = web.clone();
            world.on(url, move |request, _| web.lock().answer(page, request));
        }
        for reader in 0..READERS {
            world.set(&name_of(reader), "free", None).await;
        }
        let unverified = Arc::new(Mutex::new(Vec::new()));
        let asked = unverified.clone();
        world.on(HUB, move |request, _| {
            let sent = format!("{} {:?} {:?}", request.url, request.headers, request.body);
            assert!(!sent.contains(SECRET) && !request.headers.contains_key("authorization"));
            asked.lock().extend(Asked::of(request));
            Reply::status(202)
        });
        Self {
            world,
            model: Model::default(),
            witnesses: (0..READERS).map(Witness::of).collect(),
            pushes: 0,
            web,
            unverified,
            callbacks: BTreeMap::new(),
            rng: Rng::with_seed(seed),
        }
    }

    pub async fn step(&mut self) {
        let (reader, page) = (self.rng.usize(..READERS), self.rng.usize(..PAGES.len()));
        match self.rng.u8(..100) {
            0..17 => self.publish(page),
            17..19 => self.withdraw_or_restore(),
            19..21 => self.edit_alone().await,
            21..24 => _ = self.edit(),
            24..29 => self.list_elsewhere(page),
            29..37 => self.redirect(page),
            37..42 => self.web.lock().redirects[page] = None,
            42..48 => self.push(page % OPEN_PAGES).await,
            48..65 => self.subscribe(reader).await,
            65..69 => self.unsubscribe(reader).await,
            69..70 => self.remove(reader).await,
            70..72 => self.world.engine.restart().await,
            72..82 => self.audit(reader).await,
            _ => self.poll().await,
        }
        sleep(self.rng.u32(..10) * MINUTE).await;
    }

    pub async fn poll(&mut self) {
        println!("poll");
        assert_eq!(self.world.poll(Which::All).await.left, 0);
        self.model.poll(&self.web.lock());
    }

    fn publish(&mut self, page: Page) {
        let only_with = Credential::ALL.get(self.rng.usize(..8)).copied();
        let post = self.web.lock().publish(page, only_with);
        println!("post {post} on {page}, for {only_with:?}");
    }

    fn recent_post(&mut self) -> Option<PostId> {
        self.rng.choice((0..self.web.lock().posts.len()).rev().take(8))
    }

    fn edit(&mut self) -> Option<PostId> {
        let post = self.recent_post()?;
        println!("post {post} is edited");
        self.web.lock().posts[post].edits += 1;
        Some(post)
    }

    /// An edit with nothing else between two polls.
    async fn edit_alone(&mut self) {
        self.poll().await;
        self.poll().await;
        self.audit_all().await;
        if let Some(post) = self.edit() {
            self.poll().await;
            self.audit_edit(post).await;
        }
    }

    fn withdraw_or_restore(&mut self) {
        if let Some(post) = self.recent_post() {
            println!("post {post} is withdrawn or restored");
            self.web.lock().posts[post].withdrawals += 1;
        }
    }

    /// As when a site is copied to its new home, or a paid post is set free.
    fn list_elsewhere(&mut self, from: Page) {
        let (to, mut web) = (self.rng.usize(..PAGES.len()), self.web.lock());
        for post in web.listed(from, None) {
            println!("post {post} on {to} too");
            web.list(to, post);
        }
    }

    fn redirect(&mut self, from: Page) {
        let (to, mut web) = (self.rng.usize(..OPEN_PAGES), self.web.lock());
        if to == from {
            return;
        }
        if web.chain(to).iter().any(|hop| hop.to == from) {
            // It moves back.
            web.redirects[to] = None;
        }
        for post in web.listed(from, None).into_iter().take(self.rng.usize(..4)) {
            web.list(to, post);
        }
        let is_permanent = self.rng.u8(..5) > 0;
        println!("{from} redirects to {to}, for good: {is_permanent}");
        web.redirects[from] = Some(Redirect { to, is_permanent });
    }

    async fn push(&mut self, page: Page) {
        if self.web.lock().redirects[page].is_some() {
            return;
        }
        self.settle_with_hub().await;
        let post = self.web.lock().publish(page, None);
        println!("post {post} on {page}, pushed");
        let document = self.web.lock().document(&[post], None);
        for asked in self.callbacks.values().filter(|asked| asked.form["hub.topic"] == PAGES[page])
        {
            asked.push(&self.world, document.clone()).await;
        }
        self.pushes += usize::from(self.model.push(page, post));
    }

    async fn settle_with_hub(&mut self) {
        let base = Url::parse("https://us.example/").unwrap();
        loop {
            let stop = CancellationToken::new();
            let job = self.world.websub.serve(Some(&base), HOUR, &stop);
            let wait = async {
                sleep(SECOND).await;
                stop.cancel();
            };
            tokio::join!(job, wait).0.unwrap();
            let unverified = std::mem::take(&mut *self.unverified.lock());
            if unverified.is_empty() {
                return;
            }
            for asked in unverified {
                asked.verify(&self.world).await;
                if asked.form["hub.mode"] == "subscribe" {
                    self.callbacks.insert(asked.token(), asked);
                } else {
                    self.callbacks.remove(&asked.token());
                }
            }
        }
    }

    async fn subscribe(&mut self, reader: Reader) {
        let open = Address { page: self.rng.usize(..OPEN_PAGES), way: Way::Open };
        let address = match (self.rng.u8(..8), credential_of(reader), keyed_page_of(reader)) {
            (0, ..) => Address { way: Way::Own(reader), ..open },
            (1..5, Some(credential), _) => Address { way: Way::With(credential), ..open },
            (1..6, _, Some(page)) => Address { page, ..open },
            _ => open,
        };
        let mut url = Url::parse(PAGES[address.page]).unwrap();
        let mut header = None;
        if let Way::With(credential) = address.way {
            header = credential.header();
            if credential == Credential::Login {
                url.set_username("member")
                    .and(url.set_password(Some(credential.secret())))
                    .unwrap();
            }
        }
        let privacy = Privacy::new(address.way == Way::Own(reader), header.as_slice()).unwrap();
        let (feed, is_new) =
            self.world.subscriptions.add(&name_of(reader), url, privacy).await.unwrap();
        println!("{reader} follows {address:?} as feed {}, anew: {is_new}", feed.id);
        if is_new {
            assert!(!self.model.addresses_of(reader).contains(&address));
            self.model.subscribe(reader, address);
            self.witnesses[reader].feeds.push(feed.id);
        }
    }

    async fn unsubscribe(&mut self, reader: Reader) {
        let Some(address) = self.rng.choice(self.model.addresses_of(reader)) else { return };
        println!("{reader} leaves {address:?}");
        self.audit(reader).await;
        let feeds = self.world.store().read(move |tx| {
            let reader = lookup::reader(tx, &name_of(reader)).unwrap().id;
            feeds::page(tx, FeedSelection::FollowedBy(reader), Default::default(), 99)
        });
        let feeds = feeds.await.unwrap();
        let feed = feeds.iter().find(|feed| address_of(feed, reader) == address).unwrap();
        self.world.subscriptions.remove(&name_of(reader), feed.id.into()).await.unwrap();
        self.model.unsubscribe(reader, address);
        self.witnesses[reader].app.drop_unfollowed(&self.world).await;
    }

    pub async fn remove(&mut self, reader: Reader) {
        println!("{reader} is removed");
        self.audit(reader).await;
        self.world.readers.remove(&name_of(reader)).await.unwrap();
        self.world.set(&name_of(reader), "free", None).await;
        for address in self.model.addresses_of(reader) {
            self.model.unsubscribe(reader, address);
        }
        self.model.subscriptions.retain(|one| one.reader != reader);
        self.witnesses[reader] = Witness::of(reader);
    }
}
