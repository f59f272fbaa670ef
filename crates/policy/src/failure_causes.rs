//! Which of a feed's failures in a row are news.

use serde::{Deserialize, Serialize};

/// Why a check failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureCause {
    pub code: String,
    /// `None` if no response came.
    pub http_status: Option<u16>,
}

/// The causes that are no news: that of the last failure, if the server responded, and else all
/// since it last did. A dead host often times out one day and refuses connections the next.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownCauses(Vec<FailureCause>);

impl KnownCauses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes a failure that follows `earlier` others in a row, and says whether it is news.
    pub fn note(&mut self, cause: FailureCause, earlier: u32) -> bool {
        if earlier == 0 {
            self.0.clear();
        }
        if self.0.contains(&cause) {
            return false;
        }
        // Earlier releases reported the first failure, but did not keep its cause.
        let is_news = earlier == 0 || !self.is_empty();
        self.0.retain(|known| known.http_status.is_none() && cause.http_status.is_none());
        self.0.push(cause);
        is_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of failures that follow `earlier` others, those that are news. A number is an HTTP status.
    fn news(earlier: u32, failures: &str) -> String {
        let mut known = KnownCauses::default();
        let news = failures.split(' ').zip(earlier..).filter(|&(code, earlier)| {
            known.note(FailureCause { code: code.into(), http_status: code.parse().ok() }, earlier)
        });
        news.map(|(code, _)| code).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_change_of_cause_is_news() {
        assert_eq!(news(0, "404 404 500 404 dns dns 404 dns"), "404 500 404 dns 404 dns");
    }

    #[test]
    fn errors_of_the_network_that_take_turns_are_news_once() {
        assert_eq!(news(0, "dns timeout dns timeout dns"), "dns timeout");
    }

    #[test]
    fn a_cause_that_was_not_kept_is_taken_to_be_the_next_one() {
        assert_eq!(news(7, "404 404 500"), "500");
    }
}
