//! What each reader must and may get, worked out from the web alone. It knows nothing of feeds'
//! ids, entries or cursors.

use std::collections::{BTreeMap, BTreeSet};

use super::web::{Credential, Page, PostId, Web, have_same_origin};

pub type Reader = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Open,
    Own(Reader),
    With(Credential),
}

/// Two subscriptions are to one feed if they have the same address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub page: Page,
    pub way: Way,
}

pub struct Subscription {
    pub reader: Reader,
    /// `None` once it has ended, or has merged with another of the same reader.
    pub address: Option<Address>,
    pub owed: BTreeSet<PostId>,
    pub allowed: BTreeSet<PostId>,
}

/// What is known of one address.
#[derive(Default)]
struct Feed {
    ever_listed: BTreeSet<PostId>,
    /// What it has listed since a feed last came to be there.
    stored: BTreeSet<PostId>,
    /// In its last document.
    listed: BTreeSet<PostId>,
    /// Its last document came from its own page.
    was_read_in_place: bool,
}

#[derive(Default)]
pub struct Model {
    pub subscriptions: Vec<Subscription>,
    feeds: BTreeMap<Address, Feed>,
}

impl Model {
    pub fn addresses_of(&self, reader: Reader) -> Vec<Address> {
        let own = self.subscriptions.iter().filter(|one| one.reader == reader);
        own.filter_map(|one| one.address).collect()
    }

    pub fn followed(&self) -> BTreeSet<Address> {
        self.subscriptions.iter().filter_map(|one| one.address).collect()
    }

    pub fn lists(&self, subscription: &Subscription, post: PostId) -> bool {
        subscription.address.is_some_and(|address| self.feeds[&address].listed.contains(&post))
    }

    pub fn subscribe(&mut self, reader: Reader, address: Address) {
        let (owed, allowed) = Default::default();
        self.subscriptions.push(Subscription { reader, address: Some(address), owed, allowed });
        self.store(address, BTreeSet::new());
    }

    pub fn unsubscribe(&mut self, reader: Reader, address: Address) {
        for one in self.subscriptions.iter_mut().filter(|one| one.reader == reader) {
            one.address.take_if(|own| *own == address);
        }
        // A private feed may be erased from now on.
        if address.way != Way::Open && !self.followed().contains(&address) {
            self.feeds.entry(address).or_default().stored.clear();
        }
    }

    /// Checks every feed that has a reader.
    pub fn poll(&mut self, web: &Web) {
        let before: Vec<_> =
            self.subscriptions.iter().map(|one| (one.reader, one.address)).collect();
        for from in self.followed() {
            let credential = match from.way {
                Way::With(credential) => Some(credential),
                Way::Open | Way::Own(_) => None,
            };
            let chain = web.chain(from.page);
            let keeps_credential = |page| credential.is_none() || have_same_origin(from.page, page);
            let for_good =
                chain.iter().take_while(|hop| hop.is_permanent && keeps_credential(hop.to));
            let to = Address { page: for_good.last().map_or(from.page, |hop| hop.to), ..from };
            let source = chain.last().map_or(from.page, |hop| hop.to);
            let sent = if keeps_credential(source) { credential } else { None };
            if to != from {
                self.relocate(from, to);
            }
            self.store(to, web.listed(source, sent));
            let feed = self.feeds.entry(to).or_default();
            feed.listed = web.listed(source, sent);
            feed.was_read_in_place = source == to.page;
            // Of a reader's two feeds that move to one page, either may be the first to arrive.
            for (one, &(reader, address)) in self.subscriptions.iter_mut().zip(&before) {
                if address == Some(from) && !before.contains(&(reader, Some(to))) {
                    one.allowed.extend(&feed.ever_listed);
                }
            }
        }
    }

    /// Says whether a feed takes the post from the hub.
    pub fn push(&mut self, page: Page, post: PostId) -> bool {
        let address = Address { page, way: Way::Open };
        let is_taken = self.followed().contains(&address) && self.feeds[&address].was_read_in_place;
        if is_taken {
            self.store(address, BTreeSet::from([post]));
        }
        is_taken
    }

    fn relocate(&mut self, from: Address, to: Address) {
        let left = self.feeds.entry(from).or_default();
        left.stored.clear();
        left.was_read_in_place = false;
        let there = self.subscriptions.iter().filter(|one| one.address == Some(to));
        let residents: BTreeSet<_> = there.map(|one| one.reader).collect();
        for one in self.subscriptions.iter_mut().filter(|one| one.address == Some(from)) {
            one.address = (!residents.contains(&one.reader)).then_some(to);
        }
    }

    fn store(&mut self, address: Address, posts: BTreeSet<PostId>) {
        let feed = self.feeds.entry(address).or_default();
        feed.ever_listed.extend(&posts);
        feed.stored.extend(posts);
        for one in self.subscriptions.iter_mut().filter(|one| one.address == Some(address)) {
            one.owed.extend(&feed.stored);
            one.allowed.extend(&feed.ever_listed);
        }
    }
}
