//! Connections that are kept for another request.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use http::HeaderValue;
use mannerly_policy::DAY;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::connection::Connection;

const LONGEST_IDLE: Duration = Duration::from_secs(15);
const MOST_IDLE: usize = 1024;
const DOWNGRADE_LASTS: Duration = DAY;
/// An origin that is crowded out costs one more request, and is then noted again.
const MOST_DOWNGRADES: usize = 1024;

/// Requests with the same key can use the same connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PoolKey {
    pub(super) route: Option<Arc<str>>,
    pub(super) tls: bool,
    pub(super) authority: HeaderValue,
}

/// When a connection was put back, and a serial number that makes it unique.
type IdleSince = (Instant, u64);

#[derive(Default)]
pub(super) struct HttpPool {
    idle: Arc<Mutex<IdleConnections>>,
    /// The hosts and ports that asked for HTTP/1.1, the oldest first. Only a new connection looks
    /// here, so a list will do.
    downgrades: Mutex<VecDeque<(HeaderValue, Instant)>>,
}

#[derive(Default)]
struct IdleConnections {
    /// Each list has its oldest connection first.
    by_key: HashMap<PoolKey, Vec<(IdleSince, Connection)>>,
    by_age: BTreeMap<IdleSince, PoolKey>,
    serial: u64,
    is_sweeping: bool,
}

impl HttpPool {
    /// The connection used last. One that carries many requests at once also stays in the pool.
    pub(super) fn take(&self, key: &PoolKey) -> Option<Connection> {
        loop {
            let mut idle = self.idle.lock();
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

    pub(super) fn put(&self, key: &PoolKey, connection: Connection) {
        let mut idle = self.idle.lock();
        if connection.is_shared() && idle.by_key.contains_key(key) {
            return;
        }
        idle.push(key, connection);
        idle.trim(MOST_IDLE);
        if !idle.is_sweeping {
            idle.is_sweeping = true;
            tokio::spawn(sweep(Arc::downgrade(&self.idle)));
        }
    }

    /// Takes a connection back after its response, if it can carry another request.
    pub(super) fn keep(&self, key: &PoolKey, mut connection: Connection) {
        if !connection.is_shared() && connection.is_usable() {
            self.put(key, connection);
        }
    }

    /// From now on, connections for `key` use HTTP/1.1.
    pub(super) fn downgrade(&self, key: &PoolKey) {
        let mut origins = self.downgrades.lock();
        origins.retain(|(origin, _)| *origin != key.authority);
        if origins.len() == MOST_DOWNGRADES {
            origins.pop_front();
        }
        origins.push_back((key.authority.clone(), Instant::now()));
        self.close_all(key);
    }

    pub(super) fn is_downgraded(&self, key: &PoolKey) -> bool {
        let origins = self.downgrades.lock();
        origins
            .iter()
            .any(|(origin, at)| *origin == key.authority && at.elapsed() < DOWNGRADE_LASTS)
    }

    pub(super) fn close_all(&self, key: &PoolKey) {
        let mut idle = self.idle.lock();
        while idle.pop(key).is_some() {}
    }

    /// Closes the oldest connections until at most `count` are left.
    pub(super) fn trim(&self, count: usize) {
        self.idle.lock().trim(count);
    }
}

impl IdleConnections {
    fn push(&mut self, key: &PoolKey, connection: Connection) {
        self.serial += 1;
        let since = (Instant::now(), self.serial);
        self.by_age.insert(since, key.clone());
        self.by_key.entry(key.clone()).or_default().push((since, connection));
    }

    fn pop(&mut self, key: &PoolKey) -> Option<Connection> {
        let list = self.by_key.get_mut(key)?;
        let (since, connection) = list.pop()?;
        if list.is_empty() {
            self.by_key.remove(key);
        }
        self.by_age.remove(&since);
        Some(connection)
    }

    fn close_oldest(&mut self) {
        let Some((since, key)) = self.by_age.pop_first() else { return };
        let Some(list) = self.by_key.get_mut(&key) else { return };
        list.retain(|(other, _)| *other != since);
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
        self.is_sweeping = false;
        None
    }
}

async fn sweep(idle: Weak<Mutex<IdleConnections>>) {
    while let Some(next) = idle.upgrade().and_then(|idle| idle.lock().expire()) {
        tokio::time::sleep_until(next).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_downgrade_is_forgotten_after_a_day_or_when_too_many_came_after_it() {
        let key = |number: usize| PoolKey { route: None, tls: true, authority: number.into() };
        let pool = HttpPool::default();
        for number in 0..=MOST_DOWNGRADES {
            pool.downgrade(&key(number));
        }
        assert!(!pool.is_downgraded(&key(0)));
        tokio::time::advance(DAY - Duration::from_secs(1)).await;
        assert!(pool.is_downgraded(&key(1)));
        tokio::time::advance(Duration::from_secs(1)).await;
        assert!(!pool.is_downgraded(&key(1)));
    }
}
