//! What a reader's app sees: the entries after its cursor, and a mirror.

use mannerly_formats::feed::{FeedLimits, parse};
use mannerly_store::entries::changes::LoggedChange;
use mannerly_store::entries::timeline::TimelineCursor;
use mannerly_store::entries::{Cursor, Entry};

use crate::feeds::Mirror;
use crate::readers::EntryFilter;
use crate::{Engine, Result};

/// Small, so that a page ends in the middle of all that arrives together.
const PAGE: usize = 2;

pub(super) struct Client {
    pub reader: String,
    pub cursor: Cursor,
}

impl Client {
    pub fn of(reader: &str) -> Self {
        Self { reader: reader.to_owned(), cursor: Cursor::default() }
    }

    /// The entries that have arrived since it last asked.
    pub async fn try_read(&mut self, engine: &Engine) -> Result<Vec<Entry>> {
        let filter = EntryFilter { reader: Some(self.reader.clone()), ..EntryFilter::default() };
        let mut entries = Vec::new();
        loop {
            let page = engine.entries.list(filter.clone(), self.cursor, PAGE).await?;
            let Some(last) = page.last() else { return Ok(entries) };
            assert!(last.cursor > self.cursor);
            self.cursor = last.cursor;
            entries.extend(page);
        }
    }

    /// The changes since it last asked.
    pub async fn try_follow(&mut self, engine: &Engine) -> Result<Vec<LoggedChange>> {
        let mut changes = Vec::new();
        loop {
            let page = engine.entries.changes(&self.reader, self.cursor, PAGE).await?;
            let Some(last) = page.last() else { return Ok(changes) };
            assert!(last.cursor > self.cursor);
            self.cursor = last.cursor;
            changes.extend(page);
        }
    }

    /// The same, as lines such as `updated Pears (title)`.
    pub async fn changes(&mut self, engine: &Engine) -> Vec<String> {
        let line = |LoggedChange { change, changed, entry, .. }| {
            let line = format!("{} {}", change.as_ref(), entry.post.title.unwrap());
            if changed.is_empty() { line } else { format!("{line} ({})", changed.join(", ")) }
        };
        self.try_follow(engine).await.unwrap().into_iter().map(line).collect()
    }

    pub async fn titles(&mut self, engine: &Engine) -> Vec<String> {
        let entries = self.try_read(engine).await.unwrap();
        entries.into_iter().map(|entry| entry.post.title.unwrap()).collect()
    }
}

pub(super) async fn timeline(engine: &Engine, filter: EntryFilter) -> Vec<Entry> {
    let mut entries = Vec::new();
    loop {
        let after = entries.last().map(TimelineCursor::of).unwrap_or_default();
        let page = engine.entries.timeline(filter.clone(), after, PAGE).await.unwrap();
        if page.is_empty() {
            return entries;
        }
        entries.extend(page);
    }
}

/// The mirror's document, or `None` if it is gone.
pub(super) async fn try_mirror(engine: &Engine, url: &str) -> Result<Option<String>> {
    let token = url.rsplit('/').next().unwrap().to_owned();
    Ok(match engine.feeds.mirror(token, |_| false).await? {
        Mirror::Document { body, .. } => Some(String::from_utf8(body).unwrap()),
        Mirror::Unchanged { .. } => panic!("the client has no edition"),
        Mirror::Gone => None,
    })
}

/// The titles in a mirror, in the order of the alphabet, or `None` if it is gone.
pub(super) async fn mirrored(engine: &Engine, url: &str) -> Option<Vec<String>> {
    let atom = try_mirror(engine, url).await.unwrap()?;
    let entries = parse(atom.as_bytes(), None, None, FeedLimits::default()).unwrap().entries;
    let mut titles: Vec<_> = entries.into_iter().map(|entry| entry.title.unwrap()).collect();
    titles.sort();
    Some(titles)
}
