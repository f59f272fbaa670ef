//! Which hub and topic a feed names: <https://www.w3.org/TR/websub/#discovery>.

use serde::{Deserialize, Serialize};
use url::Url;

/// More hubs than this add nothing but requests.
const MAX_HUBS: usize = 4;

/// The `rel=hub` and `rel=self` links of one place: a response's headers, or a document.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Links {
    pub hubs: Vec<Url>,
    pub topic: Option<Url>,
}

/// The links of one response.
#[derive(Debug, Clone, PartialEq)]
pub struct ResponseLinks {
    pub headers: Links,
    /// `None` if the document is the same as before, and was not read.
    pub document: Option<Links>,
}

/// A topic, and the hubs that push it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HubOffer {
    /// The hub in use.
    pub hub: Url,
    /// Those to turn to if it fails.
    pub spare_hubs: Vec<Url>,
    pub topic: Url,
    /// Named by the web page that led to the feed, so the feed's silence does not withdraw it.
    pub from_page: bool,
}

impl HubOffer {
    /// What is on offer after a good check of a feed.
    pub fn seen(feed: &ResponseLinks, before: Option<&Self>) -> Option<Self> {
        match before {
            Some(offer) if offer.from_page => Self::named_in(feed, None).or(before.cloned()),
            _ => Self::named_in(feed, before),
        }
    }

    /// What a web page offers for the feed that it leads to.
    pub fn of_page(page: &ResponseLinks) -> Option<Self> {
        Some(Self { from_page: true, ..Self::named_in(page, None)? })
    }

    fn named_in(response: &ResponseLinks, before: Option<&Self>) -> Option<Self> {
        let ResponseLinks { headers, document } = response;
        let document = match (document, before) {
            (Some(links), _) => links.clone(),
            (None, Some(offer)) => Links {
                hubs: [&offer.hub].into_iter().chain(&offer.spare_hubs).cloned().collect(),
                topic: Some(offer.topic.clone()),
            },
            (None, None) => Links::default(),
        };
        let hubs = if headers.hubs.is_empty() { &document.hubs } else { &headers.hubs };
        let (hub, others) = hubs.split_first()?;
        let others = others.iter().filter(|&other| other != hub);
        Some(Self {
            hub: hub.clone(),
            spare_hubs: others.take(MAX_HUBS - 1).cloned().collect(),
            // The polled URL never stands in for a topic: it may hold a reader's key.
            topic: headers.topic.clone().or(document.topic)?,
            from_page: false,
        })
    }

    /// Whether the topic is the feed at `polled`, apart from scheme, `www.` and a last slash.
    /// If not, a push may hold posts that this feed does not have. So may one from a hub that only
    /// a page has named.
    pub fn is_for(&self, polled: &Url) -> bool {
        fn comparable(url: &Url) -> (&str, Option<u16>, &str, Option<&str>) {
            let host = url.host_str().unwrap_or_default();
            let path = url.path().strip_suffix('/').unwrap_or(url.path());
            (host.strip_prefix("www.").unwrap_or(host), url.port(), path, url.query())
        }
        !self.from_page && comparable(&self.topic) == comparable(polled)
    }

    /// Stays with the hub in use for as long as the feed lists it.
    pub(super) fn keeping(mut self, hub: &Url) -> Self {
        while self.hub != *hub && self.spare_hubs.contains(hub) {
            self.turn_to_next_hub();
        }
        self
    }

    pub(super) fn turn_to_next_hub(&mut self) {
        self.spare_hubs.push(self.hub.clone());
        self.hub = self.spare_hubs.remove(0);
    }
}
