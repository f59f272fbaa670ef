//! Requests that worked, and can be made again to see whether the site still answers.

use std::collections::VecDeque;
use std::sync::Arc;

use http::HeaderValue;
use http::header::CACHE_CONTROL;

use crate::Request;

/// They take turns, since some limiters also count the requests for each page.
const MOST_KEPT: usize = 4;

#[derive(Default)]
pub(super) struct Controls {
    /// Each with its host. The last goes next.
    requests: VecDeque<(Request, Arc<str>)>,
    are_strong: bool,
    /// How many were sent since this was last taken.
    pub sent: u64,
}

impl Controls {
    /// It is weak if a cache or an error page answered, which may not pass the limiter at all.
    pub fn add(&mut self, request: &Request, host: &Arc<str>, is_strong: bool) {
        if self.are_strong && !is_strong {
            return;
        }
        if is_strong && !self.are_strong {
            self.requests.clear();
            self.are_strong = true;
        }
        if self.requests.len() == MOST_KEPT {
            self.requests.pop_front();
        }
        self.requests.push_back((request.clone(), host.clone()));
    }

    pub fn next_host(&self) -> Option<Arc<str>> {
        self.requests.back().map(|(_, host)| host.clone())
    }

    pub fn take_next(&mut self) -> Option<Request> {
        let (mut request, host) = self.requests.pop_back()?;
        self.requests.push_front((request.clone(), host));
        request.record = false;
        request.headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        Some(request)
    }

    pub fn clear(&mut self) {
        *self = Self { sent: self.sent, ..Self::default() };
    }
}
