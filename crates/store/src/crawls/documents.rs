//! The references and anchors of pages and stylesheets.

use std::borrow::Cow;

use mannerly_policy::audit::{Anchors, Document, Flaw, Reference, Role, TargetResult};
use mannerly_policy::crawl::UrlKey;
use serde::{Deserialize, Serialize};

use super::CrawlId;
use super::indexes::BY_KEY;
use super::link_graph::unpack;
use super::part::STEP;
use super::results::{PAGE_COLUMNS, TARGET_COLUMNS};
use crate::sql::{FromRow, Packed, Rows, SqlRow, packed, params};
use crate::{Result, Tx};

/// Bounds what [`sources`] holds, but for its last document.
const BYTES_PER_READ: usize = 1 << 20;

/// A [`Document`] in few bytes. Databases depend on the order of all that is here.
#[derive(Serialize, Deserialize)]
struct StoredDocument<'a> {
    #[serde(borrow)]
    references: Vec<StoredReference<'a>>,
    flaws: Cow<'a, [Flaw]>,
}

#[derive(Serialize, Deserialize)]
struct StoredReference<'a> {
    target: StoredTarget,
    role: Role,
    /// 0 for none.
    line: u32,
    text: &'a str,
    fragment: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
enum StoredTarget {
    /// Its place in the page's list of links, which spares the key.
    Link(usize),
    Other([u8; 8]),
}

/// `links` is sorted.
pub(super) fn pack_document(document: &Document, links: &[UrlKey]) -> Vec<u8> {
    let stored = |Reference { target, role, line, text, fragment }| StoredReference {
        target: links
            .binary_search(&target)
            .map_or(StoredTarget::Other(target.0.to_le_bytes()), StoredTarget::Link),
        role,
        line: line.unwrap_or_default(),
        text,
        fragment,
    };
    let references = document.references().map(stored).collect();
    packed(&StoredDocument { references, flaws: Cow::Borrowed(&document.flaws) })
}

/// A page or stylesheet, with what was read in it.
pub struct Source {
    pub position: i64,
    pub result: TargetResult,
    pub title: Option<String>,
    /// The pages that it links to, sorted.
    pub links: Vec<UrlKey>,
    document: Option<Vec<u8>>,
}

impl Source {
    /// Its references and its flaws.
    pub fn read(&self) -> (impl Iterator<Item = Reference<'_>>, Vec<Flaw>) {
        let stored = self.document.as_ref().and_then(|bytes| postcard::from_bytes(bytes).ok());
        let (references, flaws) = stored
            .map(|StoredDocument { references, flaws }| (references, flaws.into_owned()))
            .unwrap_or_default();
        let whole = |StoredReference { target, role, line, text, fragment }| {
            let target = match target {
                StoredTarget::Link(index) => *self.links.get(index)?,
                StoredTarget::Other(key) => UrlKey(i64::from_le_bytes(key)),
            };
            Some(Reference { target, role, line: (line > 0).then_some(line), text, fragment })
        };
        (references.into_iter().filter_map(whole), flaws)
    }
}

impl FromRow for Source {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (position, result, title) = row.take()?;
        let (links, document): (Option<Vec<u8>>, _) = row.take()?;
        let links = unpack(&links.unwrap_or_default()).collect();
        Ok(Self { position, result, title, links, document })
    }
}

/// What the audit keeps of one page.
pub struct PageDocument<'a> {
    pub position: i64,
    /// As the link graph has them.
    pub links: &'a [UrlKey],
    pub anchors: Option<&'a Anchors>,
    pub document: Option<&'a Document>,
}

/// Replaces what an earlier request gave.
pub fn record(tx: &Tx, crawl: CrawlId, pages: &[PageDocument]) -> Result<()> {
    let mut rows = Rows::default();
    for PageDocument { position, links, anchors, document } in pages {
        let document = document.map(|document| pack_document(document, links));
        rows.push(params![crawl, position, anchors.map(Packed), document]);
    }
    let replace = "ON CONFLICT (crawl, turn) DO UPDATE
                   SET anchors = excluded.anchors, document = excluded.document";
    tx.insert_rows("crawl_documents (crawl, turn, anchors, document)", replace, rows)
}

/// Where a [`Source`] has its row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    Page,
    Stylesheet,
}

/// The next rows in the order of their queue, whatever their status. None at the end.
pub fn sources(tx: &Tx, crawl: CrawlId, kind: SourceKind, after: i64) -> Result<Vec<Source>> {
    let of_page = |column, table| {
        format!("(SELECT {column} FROM {table} WHERE crawl = ?1 AND turn = source.turn)")
    };
    let (table, columns, links, document) = match kind {
        SourceKind::Page => {
            let links = of_page("targets", "crawl_links");
            let document = of_page("document", "crawl_documents");
            ("crawl_pages", format!("{PAGE_COLUMNS}, title"), links, document)
        }
        SourceKind::Stylesheet => {
            ("crawl_targets", format!("{TARGET_COLUMNS}, NULL"), "NULL".into(), "document".into())
        }
    };
    let rows = format!("FROM {table} source WHERE crawl = ?1 AND turn > ?2 ORDER BY turn LIMIT ?3");

    let sql = format!("SELECT CAST(coalesce(length({document}), 0) AS BIGINT) {rows}");
    let mut bytes = 0;
    let sizes: Vec<usize> = tx.all(&sql, params![crawl, after, STEP])?;
    let fitting = sizes.iter().take_while(|&size| {
        let has_room = bytes < BYTES_PER_READ;
        bytes += size;
        has_room
    });
    let sql = format!("SELECT turn, {columns}, {links}, {document} {rows}");
    tx.all(&sql, params![crawl, after, fitting.count()])
}

/// Visits those of the pages that have any anchors.
pub fn each_anchors(
    tx: &Tx,
    crawl: CrawlId,
    pages: impl Iterator<Item = UrlKey> + Clone,
    mut visit: impl FnMut(UrlKey, Anchors),
) -> Result<()> {
    let of_pages = "(SELECT anchors FROM crawl_documents WHERE crawl = id AND turn = page.turn)";
    for (table, anchors) in [("crawl_pages", of_pages), ("crawl_targets", "anchors")] {
        let sql = format!(
            "SELECT url_key, {anchors} FROM batch CROSS JOIN {table} page
             WHERE {BY_KEY} = id + 0 AND url_key = wanted"
        );
        let rows = Rows::each_after(crawl, pages.clone());
        tx.each_for_rows("id, wanted", &sql, rows, |(key, anchors): (_, Option<Packed<_>>)| {
            if let Some(Packed(anchors)) = anchors {
                visit(key, anchors);
            }
        })?;
    }
    Ok(())
}
