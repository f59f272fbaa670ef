//! The link graph: one packed list of targets for each page.
//!
//! A row for each link would cost more than fetching the page does. The price is that finding the
//! pages that link to a URL reads the lists one by one.

use mannerly_policy::crawl::Key;

use super::pages::{self, Page};
use super::{CrawlId, Part, STEP};
use crate::sql::params;
use crate::{Result, Tx};

pub fn insert(
    tx: &Tx,
    crawl: CrawlId,
    turn: i64,
    targets: impl Iterator<Item = Key>,
) -> Result<()> {
    let packed: Vec<u8> = targets.flat_map(|key| key.0.to_le_bytes()).collect();
    let sql = "INSERT INTO crawl_links (crawl, turn, targets) VALUES (?1, ?2, ?3)";
    tx.execute(sql, params![crawl, turn, packed]).map(drop)
}

/// What the page at `turn` links or redirects to.
pub fn from(tx: &Tx, crawl: CrawlId, turn: i64) -> Result<Vec<Key>> {
    let sql = "SELECT targets FROM crawl_links WHERE crawl = ?1 AND turn = ?2";
    let packed: Vec<u8> = tx.optional(sql, params![crawl, turn])?.unwrap_or_default();
    Ok(unpack(&packed).collect())
}

/// The pages that link or redirect to `target`.
pub fn to(tx: &Tx, crawl: CrawlId, target: Key, after: i64, limit: usize) -> Result<Part<Page>> {
    Part::search(after, limit, |after| {
        let lists: Vec<(i64, Vec<u8>)> = tx.all(
            "SELECT turn, targets FROM crawl_links
             WHERE crawl = ?1 AND turn > ?2 ORDER BY turn LIMIT ?3",
            params![crawl, after, STEP],
        )?;
        let mut found = Vec::new();
        for (turn, _) in lists.iter().filter(|(_, packed)| unpack(packed).any(|key| key == target))
        {
            found.extend(pages::at_turn(tx, crawl, *turn)?.map(|page| (*turn, page)));
        }
        Ok(lists.last().map(|&(read_to, _)| (found, read_to)))
    })
}

fn unpack(packed: &[u8]) -> impl Iterator<Item = Key> {
    packed.as_chunks().0.iter().map(|&bytes| Key(i64::from_le_bytes(bytes)))
}
