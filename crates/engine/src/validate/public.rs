//! The validator that anyone may use, and what keeps it from being used against a site.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{MINUTE, SECOND, Time};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

use super::reduction::PUBLIC_ENTRIES;
use super::{Asker, Report, Validator, ValidatorConfig};
use crate::Result;

const FETCHES_AT_ONCE: usize = 8;
const MOST_CLIENTS: usize = 10_000;
const MOST_REPORTS: usize = 256;

#[derive(Debug, Clone)]
pub struct PublicReport {
    /// With its first few entries only.
    pub report: Report,
    pub entry_count: u64,
    pub fetched_at: Time,
}

#[derive(Debug)]
pub enum PublicAnswer {
    Report(Box<PublicReport>),
    /// The client should wait for this long.
    TooOften(Duration),
    /// Too many clients are asking at once.
    Busy,
}

/// Whoever asks while a URL is being fetched waits for the same report.
type SharedReport = Arc<OnceCell<PublicReport>>;

pub struct PublicValidator {
    validator: Validator,
    /// When each client will have its whole allowance again.
    clients: Mutex<HashMap<IpAddr, Time>>,
    reports: Mutex<HashMap<Url, SharedReport>>,
    fetches: Semaphore,
}

impl PublicValidator {
    pub fn new(validator: Validator) -> Self {
        let fetches = Semaphore::new(FETCHES_AT_ONCE);
        Self { validator, clients: Mutex::default(), reports: Mutex::default(), fetches }
    }

    pub async fn validate(&self, client: IpAddr, url: Url) -> Result<PublicAnswer> {
        if let Some(wait) = self.charge(client) {
            return Ok(PublicAnswer::TooOften(wait));
        }
        let Some(shared) = self.shared_report(&url) else { return Ok(PublicAnswer::Busy) };
        let mut found = shared.get_or_try_init(|| self.fetch(url.clone())).await?.clone();
        // The feed may have been added or checked since.
        self.validator.add_stored_feed(&mut found.report, vec![url]).await?;
        Ok(PublicAnswer::Report(Box::new(found)))
    }

    fn config(&self) -> &ValidatorConfig {
        &self.validator.context.config.validator
    }

    /// Takes one request from the client's allowance, or says when there will be one.
    fn charge(&self, client: IpAddr) -> Option<Duration> {
        let (now, mut clients) = (self.validator.context.clock.now(), self.clients.lock());
        if clients.len() >= MOST_CLIENTS {
            clients.retain(|_, whole_at| *whole_at > now);
        }
        if clients.len() >= MOST_CLIENTS {
            return Some(MINUTE);
        }
        let whole_at = clients.entry(client_network(client)).or_insert(now);
        let charged = now.max(*whole_at) + MINUTE / self.config().per_minute.get();
        if charged > now + MINUTE {
            return Some(charged.since(now + MINUTE).max(SECOND));
        }
        *whole_at = charged;
        None
    }

    fn shared_report(&self, url: &Url) -> Option<SharedReport> {
        let (now, mut reports) = (self.validator.context.clock.now(), self.reports.lock());
        reports.retain(|_, shared| match shared.get() {
            Some(done) => now.since(done.fetched_at) < self.config().reuse_for,
            None => Arc::strong_count(shared) > 1,
        });
        let has_room = reports.len() < MOST_REPORTS || reports.contains_key(url);
        has_room.then(|| reports.entry(url.clone()).or_default().clone())
    }

    async fn fetch(&self, url: Url) -> Result<PublicReport> {
        let _turn = self.fetches.acquire().await;
        let mut report = self.validator.validate(url, Asker::Public).await?;
        let entry_count = report.entries.len() as u64;
        report.entries.truncate(PUBLIC_ENTRIES);
        report.entries.shrink_to_fit();
        Ok(PublicReport { report, entry_count, fetched_at: self.validator.context.clock.now() })
    }
}

/// One IPv6 client has a whole /64 to choose from.
fn client_network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::client_network;

    #[test]
    fn the_addresses_of_one_client_count_as_one() {
        let of = |text: &str| client_network(text.parse().unwrap());
        assert_eq!(of("2001:db8::1"), of("2001:db8::ffff:2"));
        assert_ne!(of("2001:db8::1"), of("2001:db8:0:1::1"));
        assert_eq!(of("::ffff:203.0.113.7"), of("203.0.113.7"));
    }
}
