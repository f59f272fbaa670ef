//! Which pages are surely new or unlinked: a [`LinkSearch`] through one crawl's sitemaps and links.

use std::collections::HashSet;

use mannerly_policy::crawl::{Claim, LinkSearch, PageStatus, ReadState, SkipTally, UrlKey};

use super::side::{OWN, Sides};
use crate::crawls::{CrawlId, link_graph, listings, unlisted};
use crate::sql::{from_row, params};
use crate::{Result, Tx};

/// The own pages of which `claim` is true, sorted. No row or list of links is read twice.
pub(super) fn proven(tx: &Tx, claim: Claim, sides: Sides) -> Result<Vec<UrlKey>> {
    let has_other_scope = !sides.own.extent.has_scope_of(&sides.other.extent);
    if claim == Claim::Unlinked && has_other_scope {
        return Ok(Vec::new());
    }
    let unlisted_in_other = unlisted::load(tx, sides.other.id)?;
    // Then any URL without a row may have been found and skipped.
    if !unlisted_in_other.is_exact() {
        return Ok(Vec::new());
    }
    let mut search = LinkSearch::new(claim);
    add_pages(tx, &mut search, claim, sides, &unlisted_in_other)?;
    follow_sitemaps(tx, &mut search, claim, sides)?;
    loop {
        let turns = search.next_pages(link_graph::BATCH);
        if turns.is_empty() {
            return Ok(search.proven());
        }
        search.follow(link_graph::from_all(tx, sides.own.id, &turns)?);
    }
}

struct PageNode {
    position: i64,
    url: String,
    status: PageStatus,
    depth: u32,
    linked_from: Option<String>,
    in_other: Option<PageStatus>,
}

const NODE_COLUMNS: &str =
    "own.turn, own.url, own.status, own.depth, own.linked_from, other.status";

from_row!(PageNode: position, url, status, depth, linked_from, in_other);

/// No page has this turn, so it has no links.
const DEAD_END: i64 = 0;

fn add_pages(
    tx: &Tx,
    search: &mut LinkSearch<i64>,
    claim: Claim,
    sides: Sides,
    unlisted_in_other: &SkipTally,
) -> Result<()> {
    let Sides { own, other } = sides;
    // A crawl that was out of pages would have skipped a new one, and never seen what lies beneath.
    let stops_at_first = claim == Claim::New && other.extent.ran_out_before(&own.extent);
    let mut after = 0;
    loop {
        let nodes: Vec<PageNode> = sides.next_pages(tx, NODE_COLUMNS, after)?;
        let Some(last) = nodes.last() else { break };
        after = last.position;
        for node in nodes {
            let key = || UrlKey::of_stored(&node.url);
            let as_unlisted = || unlisted_in_other.reason_for(key()).map(|_| PageStatus::Skipped);
            if let Some(status) = node.in_other.or_else(as_unlisted) {
                search.add_source(node.position, ReadState::of_page(status));
            } else if is_candidate(&node, claim, sides) {
                let position = if stops_at_first { DEAD_END } else { node.position };
                search.add_candidate(key(), position);
            } else {
                search.add_source(node.position, ReadState::Unknown);
            }
        }
    }
    if claim.starts_from(ReadState::Unknown) {
        for position in lists_without_page(tx, own.id)? {
            search.add_source(position, ReadState::Unknown);
        }
    }
    Ok(())
}

fn is_candidate(node: &PageNode, claim: Claim, Sides { own, other }: Sides) -> bool {
    node.status.is_fetched()
        && match claim {
            Claim::New => other.extent.allows_row(&own.extent, &node.url, node.depth),
            // No link led to the start URL, so none can be missing.
            Claim::Unlinked => node.linked_from.is_some(),
        }
}

/// The links that release 0.1.0 left behind when it gave their page a new turn.
fn lists_without_page(tx: &Tx, crawl: CrawlId) -> Result<Vec<i64>> {
    let sql = format!(
        "SELECT turn FROM crawl_links list WHERE crawl = {OWN} AND NOT EXISTS
             (SELECT 1 FROM crawl_pages page WHERE page.crawl = {OWN} AND page.turn = list.turn)"
    );
    tx.all(&sql, params![crawl])
}

fn follow_sitemaps(
    tx: &Tx,
    search: &mut LinkSearch<i64>,
    claim: Claim,
    sides: Sides,
) -> Result<()> {
    let own = listings::summaries(tx, sides.own.id)?;
    let starts = claim.starting_sitemaps(&own, &listings::summaries(tx, sides.other.id)?);
    for &sitemap in &starts {
        search.follow(listings::pages(tx, sides.own.id, sitemap)?);
    }
    let unrecorded: HashSet<_> =
        own.iter().filter(|node| node.is_unrecorded).map(|node| node.key).collect();
    // A list that was not stored proves no page new, but may have held any at a sitemap's depth.
    if claim == Claim::Unlinked && starts.iter().any(|sitemap| unrecorded.contains(sitemap)) {
        let sql = "SELECT url_key FROM crawl_pages WHERE crawl = ?1 AND depth <= 1";
        search.follow(tx.all(sql, params![sides.own.id])?);
    }
    Ok(())
}
