//! Sorts a document's references: into pages to crawl, targets to check, and what its audit keeps.

use std::mem;

use foldhash::HashSet;
use mannerly_formats::{self as formats, Base};
use mannerly_policy::audit::{Check, Facts, Flaw, FlawKind, Reference, Role};
use mannerly_policy::crawl::{Echoes, TargetKind, UrlKey};
use xxhash_rust::xxh3::xxh3_64;

use super::batch::{Batch, FoundLinks, FoundTarget, LinkSource, PageLink};
use super::link_resolver::{Destination, HashedBase, InvalidUrl, LinkResolver, ResolvedLink};
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::settled::SettledTargets;
use super::sitemaps::SitemapResult;
use super::written_document::{WrittenDocument, quoted};

pub(super) struct ReferenceSorter {
    pub resolver: LinkResolver,
    pub settled: SettledTargets,
    echoes: Echoes,
    /// Whether any page has the browser upgrade its requests, and so those of its stylesheets.
    some_page_upgrades: bool,
}

/// How far a document's references have been sorted. That goes on only as batches have room.
#[derive(Default)]
pub(super) struct Sorting {
    next: usize,
    is_echo: Option<bool>,
    /// What the audit keeps already, each with the hash of its fragment.
    kept: HashSet<(UrlKey, Role, u64)>,
}

impl ReferenceSorter {
    pub fn new(resolver: LinkResolver, settled: SettledTargets) -> Self {
        Self { resolver, settled, echoes: Echoes::default(), some_page_upgrades: false }
    }

    /// Takes as many references as the batch has room for. False if some are left.
    pub fn sort_document(
        &mut self,
        source: &PendingPage,
        result: &mut PageResult,
        written: &mut WrittenDocument,
        sorting: &mut Sorting,
        batch: &mut Batch,
    ) -> bool {
        result.document.flaws.extend(mem::take(&mut written.flaws));
        let upgrades = written.upgrades_requests.unwrap_or(self.some_page_upgrades);
        self.some_page_upgrades |= upgrades;
        let needs_tls = source.url.scheme() == "https" && !upgrades;

        let is_echo = *sorting.is_echo.get_or_insert_with(|| self.is_echo(result, written));

        let base = HashedBase::of(&written.base);
        let mut links = Vec::new();
        for reference in written.references.iter_from(sorting.next) {
            if batch.is_full() {
                break;
            }
            sorting.next += 1;
            let restraint = self.resolver.restraint(&reference, is_echo);
            let ResolvedLink { destination, url } =
                match self.resolver.resolve(&base, &reference, restraint, source.depth + 1) {
                    Ok(link) => link,
                    Err(InvalidUrl(cause)) => {
                        let kind = FlawKind::InvalidUrl(cause);
                        result.document.flaws.push(flaw(kind, &written.base, &reference));
                        batch.count_row();
                        continue;
                    }
                };
            batch.count_link(url.as_deref(), &source.url);
            let Destination { key, kind, lacks_tls, .. } = destination;
            if needs_tls && lacks_tls && reference.role.is_embedded() {
                result.document.flaws.push(flaw(FlawKind::MixedContent, &written.base, &reference));
            }
            if key == source.key {
                self.check_own_fragment(source, result, &reference);
                continue;
            }
            if let (Role::Canonical, Some(Facts::Page(page))) =
                (reference.role, &mut result.row.facts)
            {
                page.is_copy = true;
            }
            let Some(kind) = kind else { continue };
            self.keep(result, sorting, &reference, key, kind);
            match (kind, url) {
                (TargetKind::Page, url) => links.push(PageLink { key, url, restraint }),
                (_, Some(url)) if !self.settled.has(key, None) => {
                    batch.found_targets.push(FoundTarget::after(source, *url, kind));
                }
                _ => {}
            }
        }
        if !links.is_empty() {
            result.targets.extend(links.iter().map(|link| link.key));
            let (source, from) = (LinkSource::Page(source.key, source.depth), source.url.clone());
            batch.links.push(FoundLinks { source, from, links });
        }
        sorting.next == written.references.len()
    }

    /// As [`ReferenceSorter::sort_document`].
    pub fn sort_sitemap(
        &mut self,
        sitemap: &mut SitemapResult,
        sorting: &mut Sorting,
        batch: &mut Batch,
    ) -> bool {
        let base = Base::of(sitemap.base.clone());
        let base = HashedBase::of(&base);
        let source = LinkSource::Sitemap;
        let mut links = Vec::new();
        for url in sitemap.pages.iter_from(sorting.next) {
            if batch.is_full() {
                break;
            }
            sorting.next += 1;
            let listed = formats::Reference::listed(url);
            let link = self.resolver.resolve(&base, &listed, None, source.target_depth()).ok();
            batch.count_link(link.as_ref().and_then(|link| link.url.as_deref()), &sitemap.url);
            if let Some(ResolvedLink { destination, url }) = link
                && destination.kind.is_some()
            {
                links.push(PageLink { key: destination.key, url, restraint: None });
            }
        }
        sitemap.listing.pages.extend(links.iter().map(|link| link.key));
        batch.links.push(FoundLinks { source, from: sitemap.url.clone(), links });
        sorting.next == sitemap.pages.len()
    }

    fn is_echo(&mut self, result: &PageResult, written: &WrittenDocument) -> bool {
        let Some(Facts::Page(page)) = result.row.facts else { return false };
        let links = written.references.iter().filter(|reference| reference.role == Role::Link);
        let (url, title) = (written.base.url().as_str(), result.row.title.as_deref());
        self.echoes.add(url, title, page.likeness, links.map(|link| link.url))
    }

    /// Keeps the reference for the audit, unless it can give no finding that is not kept already.
    fn keep(
        &self,
        result: &mut PageResult,
        sorting: &mut Sorting,
        reference: &formats::Reference,
        target: UrlKey,
        kind: TargetKind,
    ) {
        let &formats::Reference { role, fragment, line, text, .. } = reference;
        let fragment = fragment.filter(|_| self.resolver.checks(Check::Fragments));
        let to_check = fragment.filter(|_| kind != TargetKind::Outside);
        if self.settled.has(target, to_check) {
            return;
        }
        if sorting.kept.insert((target, role, to_check.map_or(0, |text| xxh3_64(text.as_bytes()))))
        {
            result.document.references.push(Reference {
                target,
                role,
                line: Some(line),
                text: text.to_owned(),
                fragment: fragment.map(str::to_owned),
            });
        }
    }

    fn check_own_fragment(
        &self,
        page: &PendingPage,
        result: &mut PageResult,
        reference: &formats::Reference,
    ) {
        if let (Some(fragment), Some(Facts::Page(facts))) = (reference.fragment, result.row.facts)
            && self.resolver.checks(Check::Fragments)
            && facts.traits.shows_its_anchors()
            && !result.anchors.has(fragment)
        {
            result.document.flaws.push(Flaw {
                kind: FlawKind::DeadFragment,
                line: reference.line,
                text: reference.text.to_owned(),
                url: Some(format!("{}#{fragment}", page.url)),
            });
        }
    }
}

fn flaw(kind: FlawKind, base: &Base, reference: &formats::Reference) -> Flaw {
    let url = Some(quoted(base, reference.url));
    Flaw { kind, line: reference.line, text: reference.text.to_owned(), url }
}
