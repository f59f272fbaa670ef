//! Parses documents on the cores, each within its part of the memory.

use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use mannerly_formats::feed::{self, Document, FeedLimits, FeedProblem, NotAFeed};
use mannerly_formats::html::{self, Discovered, FeedLinks};
use mannerly_formats::text;
use mannerly_policy::Note;
use url::Url;

use super::memory::{ParseBudget, Reservation};
use crate::cpu::CpuPool;
use crate::marker::Markers;

/// A document that may take this much memory is worth the two writes of a marker.
const MARKED_FROM: usize = 64 << 20;
/// How far into a web page its links to feeds are looked for.
const PAGE_BYTES: usize = 8 << 20;

/// One for each process. Clones are cheap.
#[derive(Clone)]
pub(crate) struct FeedParser {
    cpu: CpuPool,
    pub(super) budget: Arc<ParseBudget>,
}

/// A document as it came.
#[derive(Clone)]
pub(crate) struct Unparsed {
    pub body: Bytes,
    pub content_type: Option<String>,
    pub url: Option<Url>,
}

pub(crate) enum ParseFailure {
    NotAFeed(NotAFeed),
    /// It was not parsed, since that may have crashed a process.
    Held(Note),
}

impl ParseFailure {
    pub fn note(self) -> Note {
        match self {
            Self::NotAFeed(error) => error.note(),
            Self::Held(note) => note,
        }
    }
}

impl FeedParser {
    pub fn new(cpu: CpuPool, limits: FeedLimits) -> Self {
        Self { cpu, budget: Arc::new(ParseBudget::new(limits)) }
    }

    /// `finish` runs on the same core, and keeps the reservation for as long as the document.
    pub(super) async fn parse<T: Send + 'static>(
        &self,
        unparsed: Unparsed,
        markers: Option<&Markers>,
        finish: impl Fn(Document, Bytes, Reservation) -> T + Clone + Send + 'static,
    ) -> Result<T, ParseFailure> {
        let read = move |Unparsed { body, content_type, url }, reserved: Reservation| {
            let document =
                feed::parse(&body, content_type.as_deref(), url.as_ref(), reserved.limits)?;
            Ok(finish(document, body, reserved))
        };
        self.with_enough_memory(unparsed, markers, read).await
    }

    /// Also finds the document's problems. `reduce` makes it small enough to be kept unbudgeted.
    pub async fn inspect(
        &self,
        unparsed: Unparsed,
        reduce: fn(&mut Document),
    ) -> Result<(Document, Vec<FeedProblem>), ParseFailure> {
        let read = move |Unparsed { body, content_type, url }, reserved: Reservation| {
            let (mut document, problems) =
                feed::inspect(&body, content_type.as_deref(), url.as_ref(), reserved.limits)?;
            reduce(&mut document);
            Ok((document, problems))
        };
        self.with_enough_memory(unparsed, None, read).await
    }

    /// The feeds and hubs that a web page names.
    pub async fn discover(
        &self,
        body: Bytes,
        content_type: Option<String>,
        url: Url,
    ) -> Discovered {
        let start = body.slice(..body.len().min(PAGE_BYTES));
        let _reserved = self.budget.reserve(self.budget.estimate(start.len())).await;
        let discover =
            move || html::discover(&text::decode_html(&start, content_type.as_deref()).text, &url);
        self.cpu.run(discover).await
    }

    /// As [`Self::discover`], with the links of the headers and of the page's body.
    pub async fn feed_links(&self, page: Bytes, headers: HeaderMap, url: Url) -> FeedLinks {
        let start = page.slice(..page.len().min(PAGE_BYTES));
        let _reserved = self.budget.reserve(self.budget.estimate(start.len())).await;
        self.cpu.run(move || FeedLinks::read(&start, &headers, &url)).await
    }

    /// Starts over with more memory for as long as `read` runs out of it.
    async fn with_enough_memory<T: Send + 'static>(
        &self,
        unparsed: Unparsed,
        markers: Option<&Markers>,
        read: impl Fn(Unparsed, Reservation) -> Result<T, NotAFeed> + Clone + Send + 'static,
    ) -> Result<T, ParseFailure> {
        let mut bytes = self.budget.estimate(unparsed.body.len());
        let mut unmarked = markers.zip(unparsed.url.as_ref());
        let mut marker = None;
        loop {
            let mut reserved = self.budget.reserve(bytes).await;
            if let Some((markers, url)) = unmarked.take_if(|_| bytes >= MARKED_FROM) {
                // Boxed, since few documents come here.
                let marked = Box::pin(markers.mark(url)).await;
                marker = marked.map_err(ParseFailure::Held)?.map(Arc::new);
            }
            reserved.marker.clone_from(&marker);
            let (read, unparsed) = (read.clone(), unparsed.clone());
            let result = self.cpu.run(move || read(unparsed, reserved)).await;
            match (result, self.budget.more_than(bytes)) {
                (Err(NotAFeed::TooLarge(_)), Some(more)) => bytes = more,
                (result, _) => return result.map_err(ParseFailure::NotAFeed),
            }
        }
    }
}
