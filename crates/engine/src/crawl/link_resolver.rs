//! Turns references as they are written into URLs of the crawl.

use std::sync::Arc;

use foldhash::HashMap;
use mannerly_formats::{Base, Reference, urls};
use mannerly_policy::audit::{self, Check, Role};
use mannerly_policy::crawl::{CrawlScope, Skip, TargetKind, UrlKey, leads_deeper};
use url::{ParseError, Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::folder::FolderIndex;
use super::locator::Locator;
use super::settings::CrawlSettings;
use crate::Result;

/// What a hash table of 2¹⁸ slots holds before it would grow.
pub(super) const CACHE_ENTRIES: usize = (1 << 18) / 8 * 7;

#[derive(Debug)]
pub(super) struct ResolvedLink {
    pub destination: Destination,
    /// `None` if an earlier link has already taken this URL to the frontier, at no greater depth.
    pub url: Option<Box<Url>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Destination {
    pub key: UrlKey,
    /// `None` if the crawl does not check it.
    pub kind: Option<TargetKind>,
    pub lacks_tls: bool,
    depth: u32,
}

/// Why no browser can follow a reference.
#[derive(Debug)]
pub(super) struct InvalidUrl(pub String);

pub(super) struct LinkResolver {
    pub scope: CrawlScope,
    pub locator: Locator,
    ignored_parameters: Vec<String>,
    left_out: Vec<Check>,
    follows_nofollow: bool,
    follows_routes: bool,
    has_credentials: bool,
    /// Most links are those of menus, and parsing a URL costs many times more than a look-up.
    /// Each comes with the least depth at which it was found.
    resolved: HashMap<u64, Destination>,
}

/// A base, with a hash of each part of it that a link's URL may depend on.
pub(super) struct HashedBase<'a> {
    base: &'a Base,
    origin: u64,
    folder: u64,
    whole: u64,
}

/// What decides, beside its URL, whether and how a reference is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Usage {
    pub role: Role,
    /// Why it is no reason to request a page.
    pub restraint: Option<Skip>,
    /// The browser asks by https, whatever it says.
    pub is_upgraded: bool,
}

impl Usage {
    pub fn plain(role: Role) -> Self {
        Self { role, restraint: None, is_upgraded: false }
    }

    fn number(self) -> u64 {
        let restraint = self.restraint.map_or(0, |reason| reason as u8 + 1);
        u32::from_le_bytes([self.role as u8, restraint, self.is_upgraded.into(), 0]).into()
    }
}

impl<'a> HashedBase<'a> {
    pub fn of(base: &'a Base) -> Self {
        let url = base.url();
        let path = &url[..Position::AfterPath];
        let folder = path.rfind('/').map_or(path, |slash| &path[..=slash]);
        let [origin, folder, whole] = [&url[..Position::BeforePath], folder, url.as_str()]
            .map(|part| xxh3_64(part.as_bytes()));
        Self { base, origin, folder, whole }
    }

    fn cache_key(&self, link: &str, usage: Usage) -> u64 {
        let depends_on = match link.bytes().next() {
            // The document's encoding decides the query's.
            _ if !self.base.is_utf8() && !link.is_ascii() => self.whole,
            _ if link.starts_with("https://") || link.starts_with("http://") => 0,
            Some(b'/') => self.origin,
            Some(b'!'..) if !link.starts_with(['?', '#']) && !link.contains(':') => self.folder,
            _ => self.whole,
        };
        xxh3_64_with_seed(link.as_bytes(), depends_on).wrapping_add(usage.number())
    }
}

impl LinkResolver {
    pub fn new(
        settings: &CrawlSettings,
        start_url: &Url,
        folder: Option<Arc<FolderIndex>>,
    ) -> Result<Self> {
        let options = &settings.options;
        Ok(Self {
            scope: settings.scope(start_url)?,
            locator: Locator { map: options.url_map()?, folder },
            ignored_parameters: options.ignored_parameters(),
            left_out: options.left_out(),
            follows_nofollow: options.follow_nofollow,
            follows_routes: options.render,
            has_credentials: settings.has_credentials(),
            resolved: HashMap::default(),
        })
    }

    /// The parameters to ignore are those of the crawl's own hosts.
    pub fn normalise(&self, url: Url) -> Url {
        let is_outside = || self.scope.kind_of(&url) == Some(TargetKind::Outside);
        let keeps_all = self.ignored_parameters.is_empty() || is_outside();
        urls::normalise(url, if keeps_all { &[] } else { &self.ignored_parameters })
    }

    /// The URL that is checked for one that a document names.
    pub fn locate(&self, url: Url) -> Url {
        let url = self.locator.locate(url);
        // It is normal already, but for the parameters to ignore.
        if self.ignored_parameters.is_empty() { url } else { self.normalise(url) }
    }

    pub fn checks(&self, check: Check) -> bool {
        !self.left_out.contains(&check)
    }

    /// What a URL is to the crawl, if it is only to be checked.
    pub fn target_kind(&self, url: &Url) -> Option<TargetKind> {
        self.kind_of(url, Usage::plain(Role::Canonical))
    }

    /// The links that come with a URL must reach the frontier, in order.
    pub fn resolve(
        &mut self,
        base: &HashedBase,
        link: &str,
        usage: Usage,
        depth: u32,
    ) -> Result<ResolvedLink, InvalidUrl> {
        let cache_key = base.cache_key(link, usage);
        // A URL that was only counted has no row, and may earn one by a shorter way.
        if let Some(&destination) = self.resolved.get(&cache_key)
            && destination.depth <= depth
        {
            return Ok(ResolvedLink { destination, url: None });
        }
        let url = join(base.base, link)?;
        let url = if usage.is_upgraded { upgraded(url) } else { url };
        let lacks_tls = url.scheme() == "http";
        let route = url.fragment().and_then(|fragment| self.route_in(fragment)).map(str::to_owned);
        let mut url = self.locate(url);
        if route.is_some()
            && self.scope.kind_of(&url).is_some_and(|kind| kind != TargetKind::Outside)
        {
            url.set_fragment(route.as_deref());
        }
        let (key, kind) = (UrlKey::of(&url), self.kind_of(&url, usage));
        let destination = Destination { key, kind, lacks_tls, depth };
        if self.resolved.len() >= CACHE_ENTRIES {
            self.resolved.clear();
        }
        self.resolved.insert(cache_key, destination);
        Ok(ResolvedLink { destination, url: kind.map(|_| Box::new(url)) })
    }

    /// The link with its fragment, if that names a page of a script's router.
    pub fn with_route(&self, reference: &Reference) -> Option<String> {
        Some(format!("{}#{}", reference.url, self.route_in(reference.fragment?)?))
    }

    fn route_in<'a>(&self, fragment: &'a str) -> Option<&'a str> {
        if self.follows_routes { audit::route_in(fragment) } else { None }
    }

    pub fn forget(&mut self) {
        self.resolved = HashMap::default();
    }

    /// Why this reference is no reason to request a page. `is_echo` is said of its own page.
    pub fn restraint(&self, reference: &Reference, is_echo: bool) -> Option<Skip> {
        if reference.role != Role::Link {
            None
        } else if is_echo && leads_deeper(reference.url) && self.locator.folder.is_none() {
            Some(Skip::SamePage)
        } else if self.has_credentials && audit::is_sign_out_text(reference.text) {
            Some(Skip::SignOut)
        } else {
            (reference.nofollow && !self.follows_nofollow).then_some(Skip::Nofollow)
        }
    }

    fn kind_of(&self, url: &Url, Usage { role, restraint, .. }: Usage) -> Option<TargetKind> {
        use TargetKind::{Outside, Own, Page};
        match (self.scope.kind_of(url)?, role) {
            (Page, _) if role.leads_to_page() => Some(Page),
            (_, Role::Listed) => None,
            (Own, _) if restraint.is_some() => None,
            (_, Role::Asset | Role::Preview) | (Outside, Role::Frame)
                if !self.checks(Check::Assets) =>
            {
                None
            }
            (Outside, _) => self.checks(Check::Outside).then_some(Outside),
            (Page | Own, _) => Some(Own),
        }
    }
}

/// <https://www.w3.org/TR/upgrade-insecure-requests/#upgrade-request>. Browsers differ on addresses.
fn upgraded(mut url: Url) -> Url {
    if url.scheme() == "http" && url.domain().is_some_and(|host| host != "localhost") {
        // It fails only between a special scheme and another.
        let _ = url.set_scheme("https");
    }
    url
}

pub(super) fn join(base: &Base, link: &str) -> Result<Url, InvalidUrl> {
    let url = base.join(link).map_err(|error| match error {
        ParseError::IdnaError | ParseError::InvalidDomainCharacter => {
            InvalidUrl("its host has a character that no host name may have".into())
        }
        error => InvalidUrl(error.to_string()),
    })?;
    match audit::mistyped_scheme(url.scheme()) {
        Some(meant) => {
            Err(InvalidUrl(format!("{:?} is probably meant to be {meant:?}", url.scheme())))
        }
        None => Ok(url),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remembered_link_leads_where_parsing_it_would() {
        let bases = [
            "https://e.org/a/b?c",
            "https://e.org/a/b?d",
            "https://e.org/a/e",
            "https://e.org/f/",
            "http://e.org/a/b",
        ];
        let links =
            ["", "x", "../x", "/x", "//e.org/x", "?q", "https:?q", "\u{1}?q", "https://e.org/x"];
        let bases = bases.map(|base| base.parse::<Url>().unwrap());
        let settings = CrawlSettings::new(Default::default(), Default::default(), None);
        let mut resolver = LinkResolver::new(&settings, &bases[0], None).unwrap();
        for (url, link) in
            bases.iter().chain(&bases).flat_map(|base| links.map(|link| (base, link)))
        {
            let base = Base::of(url.clone());
            let found = resolver.resolve(&HashedBase::of(&base), link, Usage::plain(Role::Link), 1);
            assert_eq!(
                found.ok().map(|link| link.destination.key),
                url.join(link).ok().as_ref().map(UrlKey::of),
                "{url} {link}"
            );
        }
    }
}
