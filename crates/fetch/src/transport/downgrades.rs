//! The origins that have lately asked for HTTP/1.1.

use std::collections::VecDeque;
use std::time::Duration;

use http::HeaderValue;
use mannerly_policy::DAY;
use parking_lot::Mutex;
use tokio::time::Instant;

const KEPT_FOR: Duration = DAY;
/// An origin that is crowded out costs one more request, and is then noted again.
const MOST_KEPT: usize = 1024;

/// Hosts with their ports, the oldest first. Only a new connection looks here, so a list will do.
#[derive(Default)]
pub(super) struct Downgrades(Mutex<VecDeque<(HeaderValue, Instant)>>);

impl Downgrades {
    pub(super) fn add(&self, authority: &HeaderValue) {
        let mut origins = self.0.lock();
        origins.retain(|(other, _)| other != authority);
        if origins.len() == MOST_KEPT {
            origins.pop_front();
        }
        origins.push_back((authority.clone(), Instant::now()));
    }

    pub(super) fn contains(&self, authority: &HeaderValue) -> bool {
        let origins = self.0.lock();
        origins.iter().any(|(other, since)| other == authority && since.elapsed() < KEPT_FOR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_origin_is_forgotten_after_a_day_or_when_too_many_came_after_it() {
        let downgrades = Downgrades::default();
        for number in 0..=MOST_KEPT {
            downgrades.add(&number.into());
        }
        assert!(!downgrades.contains(&0.into()));
        tokio::time::advance(DAY - Duration::from_secs(1)).await;
        assert!(downgrades.contains(&1.into()));
        tokio::time::advance(Duration::from_secs(1)).await;
        assert!(!downgrades.contains(&1.into()));
    }
}
