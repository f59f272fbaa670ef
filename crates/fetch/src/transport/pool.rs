//! Connections that are kept for another request.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use http::HeaderValue;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::connection::Connection;

const LONGEST_IDLE: Duration = Duration::from_secs(15);
const MOST_IDLE: usize = 1024;

/// Requests with the same key can use the same connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) route: Option<Arc<str>>,
    pub(super) tls: bool,
    pub(super) authority: HeaderValue,
}

/// When a connection was put back, and a serial number that makes it unique.
type Stamp = (Instant, u64);

#[derive(Default)]
pub(super) struct Pool(Arc<Mutex<Idle>>);

#[derive(Default)]
struct Idle {
    /// Each list has its oldest connection first.
    by_key: HashMap<Key, Vec<(Stamp, Connection)>>,
    by_age: BTreeMap<Stamp, Key>,
    serial: u64,
    swept: bool,
}

impl Pool {
    /// The connection used last. One that carries many requests at once also stays in the pool.
    pub(super) fn take(&self, key: &Key) -> Option<Connection> {
        loop {
            let mut idle = self.0.lock();
            let mut connection = idle.pop(key)?;
            if let Some(shared) = connection.share() {
                if connection.is_usable() {
                    idle.push(key, shared);
                    return Some(connection);
                }
            } else {
                drop(idle);
                if connection.is_usable() {
                    return Some(connection);
                }
            }
        }
    }

    pub(super) fn put(&self, key: &Key, connection: Connection) {
        let mut idle = self.0.lock();
        if connection.is_shared() && idle.by_key.contains_key(key) {
            return;
        }
        idle.push(key, connection);
        idle.trim(MOST_IDLE);
        if !std::mem::replace(&mut idle.swept, true) {
            tokio::spawn(sweep(Arc::downgrade(&self.0)));
        }
    }

    pub(super) fn close_all(&self, key: &Key) {
        let mut idle = self.0.lock();
        while idle.pop(key).is_some() {}
    }

    /// Closes the oldest connections until at most `count` are left.
    pub(super) fn trim(&self, count: usize) {
        self.0.lock().trim(count);
    }
}

impl Idle {
    fn push(&mut self, key: &Key, connection: Connection) {
        self.serial += 1;
        let stamp = (Instant::now(), self.serial);
        self.by_age.insert(stamp, key.clone());
        self.by_key.entry(key.clone()).or_default().push((stamp, connection));
    }

    fn pop(&mut self, key: &Key) -> Option<Connection> {
        let list = self.by_key.get_mut(key)?;
        let (stamp, connection) = list.pop()?;
        if list.is_empty() {
            self.by_key.remove(key);
        }
        self.by_age.remove(&stamp);
        Some(connection)
    }

    fn close_oldest(&mut self) {
        let Some((stamp, key)) = self.by_age.pop_first() else { return };
        let Some(list) = self.by_key.get_mut(&key) else { return };
        list.retain(|(other, _)| *other != stamp);
        if list.is_empty() {
            self.by_key.remove(&key);
        }
    }

    fn trim(&mut self, count: usize) {
        while self.by_age.len() > count {
            self.close_oldest();
        }
    }

    /// Closes what has been idle too long, and tells when the next one will be.
    fn expire(&mut self) -> Option<Instant> {
        while let Some((&(since, _), _)) = self.by_age.first_key_value() {
            if since.elapsed() < LONGEST_IDLE {
                return Some(since + LONGEST_IDLE);
            }
            self.close_oldest();
        }
        self.swept = false;
        None
    }
}

async fn sweep(idle: Weak<Mutex<Idle>>) {
    while let Some(next) = idle.upgrade().and_then(|idle| idle.lock().expire()) {
        tokio::time::sleep_until(next).await;
    }
}
