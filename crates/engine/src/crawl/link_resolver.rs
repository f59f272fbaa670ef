use foldhash::HashMap;
use mannerly_formats::urls;
use mannerly_policy::crawl::{CrawlScope, UrlKey};
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// What a hash table of 2¹⁸ slots holds before it would grow.
pub(super) const CACHE_ENTRIES: usize = (1 << 18) / 8 * 7;

/// A link within the scope.
#[derive(Debug)]
pub(super) struct ResolvedLink {
    pub key: UrlKey,
    /// `None` if an earlier link has already taken this URL to the frontier, at no greater depth.
    pub url: Option<Box<Url>>,
}

/// Turns links as they are written into pages of the crawl.
pub(super) struct LinkResolver {
    pub scope: CrawlScope,
    ignored_parameters: Vec<String>,
    /// Most links are those of menus, and parsing a URL costs many times more than a look-up.
    /// Each comes with the least depth at which it was found.
    resolved: HashMap<u64, (Option<UrlKey>, u32)>,
}

impl LinkResolver {
    pub fn new(scope: CrawlScope, ignored_parameters: Vec<String>) -> Self {
        Self { scope, ignored_parameters, resolved: HashMap::default() }
    }

    pub fn normalise(&self, url: Url) -> Url {
        urls::normalise(url, &self.ignored_parameters)
    }

    /// Gives `None` for a link outside the scope. The others must reach the frontier, in order.
    pub fn resolve<'a>(
        &mut self,
        base: &Url,
        depth: u32,
        written: impl Iterator<Item = &'a str>,
    ) -> impl Iterator<Item = Option<ResolvedLink>> {
        let path = &base[..Position::AfterPath];
        let folder = path.rfind('/').map_or(path, |slash| &path[..=slash]);
        let [origin, folder, whole] = [&base[..Position::BeforePath], folder, base.as_str()]
            .map(|part| xxh3_64(part.as_bytes()));

        written.map(move |link| {
            // The cache's key includes only the part of the base that the result depends on.
            let depends_on = match link.bytes().next() {
                _ if link.starts_with("https://") || link.starts_with("http://") => 0,
                Some(b'/') => origin,
                Some(b'!'..) if !link.starts_with('?') && !link.contains(':') => folder,
                _ => whole,
            };
            self.resolve_one(base, link, depth, xxh3_64_with_seed(link.as_bytes(), depends_on))
        })
    }

    fn resolve_one(
        &mut self,
        base: &Url,
        link: &str,
        depth: u32,
        cache_key: u64,
    ) -> Option<ResolvedLink> {
        // A URL that was only counted has no row, and may earn one by a shorter way.
        if let Some(&(key, found_at)) = self.resolved.get(&cache_key)
            && found_at <= depth
        {
            return Some(ResolvedLink { key: key?, url: None });
        }
        let url = base.join(link).ok().map(|url| self.normalise(url));
        let url = url.filter(|url| self.scope.contains(url));
        let key = url.as_ref().map(UrlKey::of);
        if self.resolved.len() >= CACHE_ENTRIES {
            self.resolved.clear();
        }
        self.resolved.insert(cache_key, (key, depth));
        Some(ResolvedLink { key: key?, url: url.map(Box::new) })
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::crawl::ScopeRules;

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
        let scope = CrawlScope::new(&bases[0], &ScopeRules::default()).unwrap();
        let mut resolver = LinkResolver::new(scope, Vec::new());
        for (base, link) in
            bases.iter().chain(&bases).flat_map(|base| links.map(|link| (base, link)))
        {
            let found = resolver.resolve(base, 1, [link].into_iter()).next().flatten();
            let parsed = base.join(link).ok().filter(|url| resolver.scope.contains(url));
            assert_eq!(
                found.map(|link| link.key),
                parsed.as_ref().map(UrlKey::of),
                "{base} {link}"
            );
        }
    }
}
