//! Sorts a document's references: into pages to crawl, targets to check, and what its audit keeps.

use std::mem;

use foldhash::HashSet;
use mannerly_formats::{self as formats, Base};
use mannerly_policy::audit::{Check, Facts, FlawKind, Reference, Role};
use mannerly_policy::crawl::{Echoes, TargetKind, UrlKey};
use xxhash_rust::xxh3::xxh3_64;

use super::batch::{Batch, FoundLinks, FoundTarget, LinkSource, PageLink};
use super::flaws::{self, known_line, quoted};
use super::link_resolver::{
    Destination, HashedBase, InvalidUrl, LinkResolver, ResolvedLink, Usage,
};
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::settled::SettledTargets;
use super::sitemaps::SitemapResult;
use super::written_document::WrittenDocument;

/// Room for what nearly any page keeps.
const USUAL_REFERENCES: usize = 200;

pub(super) struct ReferenceSorter {
    pub resolver: LinkResolver,
    pub settled: SettledTargets,
    echoes: Echoes,
    /// Whether any page has the browser upgrade its requests, and so those of its stylesheets.
    pub some_page_upgrades: bool,
    /// These three are of the document that is being sorted, which goes on as batches have room.
    next: usize,
    is_echo: bool,
    /// What the audit keeps of it already, each with the hash of its fragment.
    kept: HashSet<(UrlKey, Role, u64)>,
}

impl ReferenceSorter {
    pub fn new(resolver: LinkResolver, settled: SettledTargets, some_page_upgrades: bool) -> Self {
        let (echoes, next, is_echo, kept) = Default::default();
        Self { resolver, settled, echoes, some_page_upgrades, next, is_echo, kept }
    }

    /// Takes as many references as the batch has room for. If that returns false, some are left,
    /// and the next call must be for the same document.
    pub fn sort_document(
        &mut self,
        source: &PendingPage,
        result: &mut PageResult,
        written: &mut WrittenDocument,
        batch: &mut Batch,
    ) -> bool {
        if self.next == 0 {
            self.begin_document(result, written);
        }
        let upgrades = written.upgrades_requests.unwrap_or(self.some_page_upgrades);
        let needs_tls = source.url.scheme() == "https" && !upgrades;

        let base = HashedBase::of(&written.base);
        let mut links = Vec::new();
        for mut reference in written.references.iter_from(self.next) {
            if batch.is_full() {
                break;
            }
            self.next += 1;
            let with_route = self.resolver.with_route(&reference);
            // A route takes the place of the fragment that would name a part of the page.
            let stays_on_route = source.url.fragment().is_some() && reference.url.is_empty();
            if with_route.is_some() || stays_on_route {
                reference.fragment = None;
            }
            let link = with_route.as_deref().unwrap_or(reference.url);
            let role = reference.role;
            let restraint = self.resolver.restraint(&reference, self.is_echo);
            let usage = Usage { role, restraint, is_upgraded: upgrades && role.is_embedded() };
            let mut add_flaw = |kind| {
                let url = || quoted(&written.base, reference.url);
                flaws::add(&mut result.document.flaws, kind, &reference, url);
            };
            let ResolvedLink { destination, url } =
                match self.resolver.resolve(&base, link, usage, source.depth + 1) {
                    Ok(link) => link,
                    Err(InvalidUrl(cause)) => {
                        add_flaw(FlawKind::InvalidUrl(cause));
                        batch.count_row();
                        continue;
                    }
                };
            batch.count_link(url.as_deref(), &source.url);
            if needs_tls && destination.lacks_tls && role.is_embedded() {
                add_flaw(FlawKind::MixedContent);
            }
            let key = destination.key;
            match (self.note(source, result, &reference, destination), url) {
                (Some(TargetKind::Page), url) => {
                    result.targets.push(key);
                    links.extend(url.map(|url| PageLink { key, url, restraint }));
                }
                (Some(kind), Some(url)) if !self.settled.has(key, None) => {
                    batch.found_targets.push(FoundTarget::after(source, *url, kind));
                }
                _ => {}
            }
        }
        if !links.is_empty() {
            let (source, from) = (LinkSource::Page(source.key, source.depth), source.url.clone());
            batch.links.push(FoundLinks { source, from, links });
        }
        self.has_come_to(written.references.len())
    }

    /// As [`ReferenceSorter::sort_document`].
    pub fn sort_sitemap(&mut self, sitemap: &mut SitemapResult, batch: &mut Batch) -> bool {
        let base = Base::of(sitemap.base.clone());
        let hashed = HashedBase::of(&base);
        let (source, usage) = (LinkSource::Sitemap, Usage::plain(Role::Listed));
        let mut links = Vec::new();
        for listed in sitemap.pages.iter_from(self.next) {
            if batch.is_full() {
                break;
            }
            self.next += 1;
            match self.resolver.resolve(&hashed, listed, usage, source.target_depth()) {
                Ok(ResolvedLink { destination: Destination { key, kind, .. }, url }) => {
                    batch.count_link(url.as_deref(), &sitemap.url);
                    if kind.is_some() {
                        sitemap.listing.pages.push(key);
                        links.extend(url.map(|url| PageLink { key, url, restraint: None }));
                    }
                }
                Err(InvalidUrl(cause)) => {
                    flaws::add_invalid(&mut sitemap.listing.flaws, &base, listed, cause);
                    batch.count_row();
                }
            }
        }
        batch.links.push(FoundLinks { source, from: sitemap.url.clone(), links });
        self.has_come_to(sitemap.pages.len())
    }

    fn begin_document(&mut self, result: &mut PageResult, written: &mut WrittenDocument) {
        self.kept.clear();
        self.kept.shrink_to(USUAL_REFERENCES);
        self.some_page_upgrades |= written.upgrades_requests == Some(true);
        result.document.flaws = mem::take(&mut written.flaws);
        result.targets.reserve(written.references.len());
        result.document.reserve(written.references.len().min(USUAL_REFERENCES) / 2);
        self.is_echo = result.page().is_some_and(|page| {
            let links = written.references.iter().filter(|found| found.role == Role::Link);
            let (url, title) = (written.base.url().as_str(), result.row.title.as_deref());
            self.echoes.add(url, title, page.likeness, links.map(|link| link.url))
        });
    }

    fn has_come_to(&mut self, end: usize) -> bool {
        let is_done = self.next == end;
        if is_done {
            self.next = 0;
        }
        is_done
    }

    /// Notes what the audit needs of a reference, and says what is to be requested for it.
    fn note(
        &mut self,
        source: &PendingPage,
        result: &mut PageResult,
        reference: &formats::Reference,
        Destination { key: target, kind, .. }: Destination,
    ) -> Option<TargetKind> {
        let &formats::Reference { role, fragment, line, text, .. } = reference;
        let fragment = fragment.filter(|_| self.resolver.checks(Check::Fragments));
        if target == source.key {
            if let Some(fragment) = fragment
                && result.page().is_some_and(|page| page.traits.shows_its_anchors())
                && !result.anchors.has(fragment)
            {
                let url = || flaws::shortened(&format!("{}#{fragment}", source.url));
                flaws::add(&mut result.document.flaws, FlawKind::DeadFragment, reference, url);
            }
            return None;
        }
        if let (Role::Canonical, Some(Facts::Page(page))) = (role, &mut result.row.facts) {
            page.is_copy = true;
        }
        let kind = kind?;
        let to_check = fragment.filter(|_| kind != TargetKind::Outside);
        let identity = || (target, role, to_check.map_or(0, |text| xxh3_64(text.as_bytes())));
        if !self.settled.has(target, to_check) && self.kept.insert(identity()) {
            result.document.push(Reference {
                target,
                role,
                line: known_line(line),
                text,
                fragment,
            });
        }
        Some(kind)
    }
}
