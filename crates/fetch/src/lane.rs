//! Keeps sites that drip or hang from holding up those that answer promptly.
//!
//! Sockets, DNS lookups and buffered bytes each have a budget. A request draws on them in one of
//! two lanes, and each lane has a share that the other cannot take. A request in the prompt lane
//! that turns out slow gives way when others there wait, and starts again in the ordinary one.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use crate::stopwatch::Stopwatch;
use crate::{Body, Response};

/// A response that is complete within this time is prompt.
pub(crate) const PROMPT: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// For a site that answered promptly last time.
    Prompt,
    /// For one that is new, slow or failing.
    Ordinary,
}

impl Lane {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Prompt => Self::Ordinary,
            Self::Ordinary => Self::Prompt,
        }
    }
}

/// A request, as the budgets see it.
#[derive(Clone, Copy)]
pub(crate) struct Requester<'a> {
    pub lane: Lane,
    pub stopwatch: &'a Stopwatch,
}

/// Each lane's share of a budget: a quarter, rounded.
pub(crate) fn share_of(budget: usize) -> usize {
    budget.saturating_add(2) / 4
}

pub(crate) fn is_prompt(response: &Response) -> bool {
    response.head.took < PROMPT && !matches!(response.body, Body::Failed(_))
}

#[derive(Default)]
pub(crate) struct PerLane<T>([T; 2]);

impl<T> Index<Lane> for PerLane<T> {
    type Output = T;

    fn index(&self, lane: Lane) -> &T {
        &self.0[lane as usize]
    }
}

impl<T> IndexMut<Lane> for PerLane<T> {
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        &mut self.0[lane as usize]
    }
}

/// What a run knows of its site's speed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promptness {
    Unknown,
    Prompt,
    /// A request gave way. Only a prompt answer in the ordinary lane ends this, so that the same
    /// request is not sent and broken off over and over.
    GaveWay,
}

impl Promptness {
    pub(crate) fn lane(self) -> Lane {
        if self == Self::Prompt { Lane::Prompt } else { Lane::Ordinary }
    }
}
