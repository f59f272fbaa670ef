//! Where a link becomes a row.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use mannerly_policy::crawl::{PageStatus, Skip, UrlKey};
use mannerly_store::crawls::frontier::{self, DiscoveredPage, KnownPage};
use mannerly_store::crawls::{lowered, variants};
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;
use crate::crawl::batch::{Batch, FoundLinks, LinkSource, PageLink};
use crate::crawl::link_resolver::CACHE_ENTRIES;
use crate::crawl::pending_page::RedirectHistory;

/// A link or a redirect to a page.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub key: UrlKey,
    /// Without it the page gets no new row.
    pub url: Option<&'a Url>,
    pub depth: u32,
    pub from: &'a str,
    pub history: Option<&'a RedirectHistory>,
    /// Why it is no reason to request the page.
    pub restraint: Option<Skip>,
}

impl<'a> Mention<'a> {
    /// One that can only lower the depth of a page that has a row.
    pub fn by_key(key: UrlKey, depth: u32, from: &'a str) -> Self {
        Self { key, url: None, depth, from, history: None, restraint: None }
    }
}

/// The shallowest mention of each page, in the order in which the pages were found.
#[derive(Default)]
pub(super) struct Mentions<'a> {
    list: Vec<Mention<'a>>,
    index: HashMap<UrlKey, usize>,
}

impl Frontier {
    pub(super) fn mention_links<'a>(&self, mentions: &mut Mentions<'a>, batch: &'a Batch) {
        for FoundLinks { source, from, links } in &batch.links {
            let depth = match source {
                LinkSource::Page(key, _) if let Some(page) = self.handed_out.get(key) => {
                    page.depth + 1
                }
                _ => source.target_depth(),
            };
            for &PageLink { key, ref url, restraint } in links {
                let mention = Mention::by_key(key, depth, from.as_str());
                self.mention(mentions, Mention { url: Some(url), restraint, ..mention });
            }
        }
    }

    /// Leaves it out if it is known to change nothing.
    pub(super) fn mention<'a>(&self, mentions: &mut Mentions<'a>, new: Mention<'a>) {
        if self.depths.get(&new.key).is_some_and(|&known| known <= new.depth) {
            return;
        }
        match mentions.index.entry(new.key) {
            Entry::Vacant(entry) => {
                entry.insert(mentions.list.len());
                mentions.list.push(new);
            }
            Entry::Occupied(entry) => {
                let old = &mut mentions.list[*entry.get()];
                let shallower = if new.depth < old.depth { new } else { *old };
                *old = Mention {
                    url: old.url.or(new.url),
                    history: old.history,
                    restraint: joint_restraint(old.restraint, new.restraint),
                    ..shallower
                };
            }
        }
    }

    /// Gives each page a row. If it has one already, only its depth may change, unless it was
    /// skipped for the links that named it so far.
    pub(super) fn add_links(&mut self, tx: &Tx, Mentions { list, .. }: Mentions) -> Result<()> {
        let rows = frontier::find(tx, self.id, list.iter().map(|mention| mention.key))?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.key, row)).collect();
        let (mut missing, mut deeper, mut released) = (Vec::new(), Vec::new(), Vec::new());
        for mut mention in list {
            let mut row = rows.remove(&mention.key);
            let is_plain = mention.restraint.is_none() && mention.url.is_some();
            if let Some(row) = row.take_if(|row| is_plain && is_restrained(row)) {
                mention.depth = mention.depth.min(row.depth);
                released.push(row.position);
            }
            let is_held_back = mention.restraint.is_some_and(Skip::depends_on_link);
            let stays_restrained = row.as_ref().map_or(is_held_back, is_restrained);
            let mut depth = mention.depth;
            match (row, mention.url) {
                (Some(row), _) if row.depth > depth => deeper.push((row, mention)),
                (Some(row), _) => depth = row.depth,
                (None, Some(url)) => missing.push((url, mention)),
                (None, None) => continue,
            }
            // Any later link may be the one that lets it be requested.
            if stays_restrained {
                continue;
            }
            if self.depths.len() >= CACHE_ENTRIES {
                self.depths.clear();
            }
            self.depths.insert(mention.key, depth);
        }
        self.progress.pages.skipped -= released.len() as u64;
        frontier::delete(tx, self.id, released)?;
        self.insert_rows(tx, missing)?;
        self.lower_rows(tx, &deeper)
    }

    fn insert_rows(&mut self, tx: &Tx, pages: Vec<(&Url, Mention)>) -> Result<()> {
        let paths: Vec<_> = pages.iter().map(|(url, _)| UrlKey::of_path(url)).collect();
        let distinct_paths: BTreeSet<_> = paths.iter().flatten().copied().collect();
        let variant_counts = variants::counts(tx, self.id, distinct_paths)?;
        let spare_facets =
            self.past_max_facets(tx, pages.iter().map(|(url, mention)| (mention.key, *url)))?;
        let mut rows = Vec::new();
        for ((url, mention), path) in pages.into_iter().zip(paths) {
            let Mention { key, depth, from, history, restraint, .. } = mention;
            let Some(site) = self.door.governors().site_of(url) else { continue };
            let is_spare = |path| self.is_spare_variant(url, depth, path, &variant_counts);
            let skip = (restraint.or_else(|| self.bounds.skip(url, depth)))
                .or_else(|| spare_facets.contains(&key).then_some(Skip::Facets))
                .or_else(|| path.is_some_and(is_spare).then_some(Skip::QueryVariants))
                .or_else(|| self.is_past_reach(url, depth).then_some(Skip::MaxPages));
            if skip.is_some_and(|reason| !self.gets_row(key, reason)) {
                self.unlisted.set(key, skip);
                continue;
            }
            self.unlisted.set(key, None);
            let status = if skip.is_some() { PageStatus::Skipped } else { PageStatus::Pending };
            self.progress.pages[status] += 1;
            let variant_of = path.filter(|_| skip.is_none());
            if let Some(path) = variant_of {
                self.variants.add(depth, path);
            }
            rows.push(DiscoveredPage {
                position: self.next_position(&site),
                key,
                url,
                site,
                depth,
                linked_from: Some(from),
                skipped: skip.map(Skip::note),
                redirects: history,
                variant_of,
            });
        }
        frontier::insert(tx, self.id, &rows)
    }

    fn lower_rows(&mut self, tx: &Tx, pages: &[(KnownPage, Mention)]) -> Result<()> {
        let (mut depths, mut may_have_links, mut revived) = (Vec::new(), Vec::new(), Vec::new());
        for (row, Mention { depth, from, .. }) in pages {
            depths.push((row.position, *depth, *from));
            if let Some(page) = self.handed_out.get_mut(&row.key) {
                page.depth = *depth;
            }
            match skip_reason(row) {
                None => may_have_links.push((row.key, *depth)),
                Some(reason) if reason.depends_on_depth() && *depth <= self.bounds.max_depth => {
                    let mut page = self.requeued(row, None);
                    page.variant_of = row.skipped_url.as_ref().and_then(UrlKey::of_path);
                    if let Some(path) = page.variant_of {
                        self.variants.add(*depth, path);
                    }
                    revived.push(page);
                }
                Some(_) => {}
            }
        }
        frontier::set_depths(tx, self.id, &depths)?;
        frontier::requeue(tx, self.id, &revived)?;
        self.queue_lowered(tx, &may_have_links)
    }

    pub(super) fn queue_lowered(&mut self, tx: &Tx, pages: &[(UrlKey, u32)]) -> Result<()> {
        self.may_have_lowered |= !pages.is_empty();
        lowered::add(tx, self.id, pages)
    }
}

fn skip_reason(row: &KnownPage) -> Option<Skip> {
    row.skipped_for.as_ref()?.code.parse().ok()
}

fn is_restrained(row: &KnownPage) -> bool {
    skip_reason(row).is_some_and(Skip::depends_on_link)
}

/// Of two links to one page.
fn joint_restraint(one: Option<Skip>, other: Option<Skip>) -> Option<Skip> {
    let lasting = one.into_iter().chain(other).find(|reason| !reason.depends_on_link());
    lasting.or(one.and(other))
}
