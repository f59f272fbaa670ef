use std::collections::BTreeSet;

use regex::Regex;
use url::{Position, Url};

use super::SiteFolder;
use crate::Site;

/// The choices that widen or narrow a crawl, as they were written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ScopeRules {
    pub hosts: BTreeSet<String>,
    pub subdomains: bool,
    pub include: BTreeSet<String>,
    pub exclude: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ScopeError {
    #[error("{0:?} is not a host; write one like blog.example.org, or use --subdomains for all")]
    Host(String),
    #[error("{pattern:?} is not a regular expression that --{flag} can use: {cause}")]
    Pattern { flag: &'static str, pattern: String, cause: String },
}

/// What a URL is to a crawl.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetKind {
    /// It is in the inventory, and its links are followed.
    Page,
    /// It is on one of the crawl's hosts, and is only checked: an asset, or a page not included.
    Own,
    /// It is on another host, and is only checked.
    Outside,
}

/// Which URLs belong to a crawl.
#[derive(Debug, Clone)]
pub struct CrawlScope {
    start_url: String,
    hosts: Vec<String>,
    subdomains: bool,
    include: Vec<Regex>,
    exclude: Vec<Regex>,
    folder: Option<SiteFolder>,
}

impl CrawlScope {
    pub fn new(start_url: &Url, rules: &ScopeRules) -> Result<Self, ScopeError> {
        Ok(Self {
            start_url: host_of(start_url).to_owned(),
            hosts: rules.hosts.iter().map(|text| host(text)).collect::<Result<_, _>>()?,
            subdomains: rules.subdomains,
            include: patterns("include", &rules.include)?,
            exclude: patterns("exclude", &rules.exclude)?,
            folder: None,
        })
    }

    /// With a folder, the rest of its host is outside.
    pub fn within(self, folder: Option<SiteFolder>) -> Self {
        Self { folder, ..self }
    }

    /// The start URL has redirected to `start_url`.
    pub fn move_to(&mut self, start_url: &Url) {
        host_of(start_url).clone_into(&mut self.start_url);
    }

    /// Whether a link to it leads to a page of the crawl.
    pub fn contains(&self, url: &Url) -> bool {
        self.kind_of(url) == Some(TargetKind::Page)
    }

    /// What a link to it leads to, or `None` if it is never requested.
    pub fn kind_of(&self, url: &Url) -> Option<TargetKind> {
        // Cloudflare's own addresses, such as its e-mail protection, work only in a browser.
        if !matches!(url.scheme(), "http" | "https") || url.path().starts_with("/cdn-cgi/") {
            return None;
        }
        let is_own = match &self.folder {
            Some(folder) => folder.holds(url),
            None => self.has_host(host_of(url)),
        };
        if !is_own {
            // A pattern for a path means one of the site's own.
            let is_excluded = self.exclude.iter().any(|pattern| pattern.is_match(url.as_str()));
            return (!is_excluded).then_some(TargetKind::Outside);
        }
        let matches = |pattern| matches_url(pattern, url);
        if self.exclude.iter().any(matches) {
            None
        } else if self.include.is_empty() || self.include.iter().any(matches) {
            Some(TargetKind::Page)
        } else {
            Some(TargetKind::Own)
        }
    }

    /// The pages that a person may mean by `/a`, `a` or `host/a`, the likeliest first. There is
    /// none for anything else.
    pub fn pages_without_scheme(&self, start_url: &Url, typed: &str) -> Vec<Url> {
        let has_scheme = typed.split(['?', '#']).next().is_some_and(|path| path.contains("://"));
        if typed.starts_with('/') {
            return Vec::from_iter(start_url.join(typed));
        }
        if typed.is_empty() || typed.contains(' ') || has_scheme {
            return Vec::new();
        }
        if let Ok(url) = start_url.join(&format!("//{typed}"))
            && self.has_host(host_of(&url))
        {
            let mut on_start_port = url.clone();
            // It fails only for a URL without a host.
            let _ = on_start_port.set_port(url.port().or(start_url.port()));
            return vec![on_start_port, url];
        }
        // The prefix also keeps `Help:Contents` from being read as a scheme.
        ["./", "/"].iter().flat_map(|from| start_url.join(&format!("{from}{typed}"))).collect()
    }

    /// Whether it is on the start URL's site, if perhaps on another host.
    pub fn shares_site_with(&self, url: &Url) -> bool {
        self.start_url.parse::<Site>().is_ok_and(|site| Site::of(url) == Some(site))
    }

    /// Whether `--include` or `--exclude` may keep pages of its hosts from the crawl.
    pub fn is_narrowed(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    fn has_host(&self, host: &str) -> bool {
        let is_under = |own: &str| {
            let domain = own.strip_prefix("www.").filter(|rest| psl::domain_str(rest).is_some());
            let label = host.strip_suffix(domain.unwrap_or(own));
            label.is_some_and(|label| label.is_empty() || label.ends_with('.'))
        };
        let mut hosts = self.hosts.iter().chain([&self.start_url]);
        hosts.any(|own| own == host || (self.subdomains && is_under(own)))
    }
}

impl PartialEq for CrawlScope {
    fn eq(&self, other: &Self) -> bool {
        let same = |own: &[Regex], other: &[Regex]| {
            own.iter().map(Regex::as_str).eq(other.iter().map(Regex::as_str))
        };
        self.start_url == other.start_url
            && self.hosts == other.hosts
            && self.subdomains == other.subdomains
            && self.folder.as_ref().map(SiteFolder::base)
                == other.folder.as_ref().map(SiteFolder::base)
            && same(&self.include, &other.include)
            && same(&self.exclude, &other.exclude)
    }
}

fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Takes a host, with or without a port, or a whole URL.
fn host(text: &str) -> Result<String, ScopeError> {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest).trim();
    let url = Url::parse(&format!("https://{rest}")).ok();
    let host =
        url.as_ref().map(host_of).filter(|host| !host.is_empty() && !host.contains(['*', ',']));
    host.map(str::to_owned).ok_or_else(|| ScopeError::Host(text.to_owned()))
}

fn patterns(flag: &'static str, texts: &BTreeSet<String>) -> Result<Vec<Regex>, ScopeError> {
    texts.iter().map(|text| compile_pattern(flag, text)).collect()
}

pub(crate) fn compile_pattern(flag: &'static str, text: &str) -> Result<Regex, ScopeError> {
    Regex::new(text).map_err(|error| {
        // The lines before the last draw the pattern again.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        ScopeError::Pattern { flag, pattern: text.to_owned(), cause: cause.to_owned() }
    })
}

/// Tries it on the whole URL and on its path and query, so `^/docs/` works too.
pub(crate) fn matches_url(pattern: &Regex, url: &Url) -> bool {
    pattern.is_match(url.as_str()) || pattern.is_match(&url[Position::BeforePath..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rules: &ScopeRules, inside: &[&str], outside: &[&str]) {
        let scope = CrawlScope::new(&"https://www.example.org/".parse().unwrap(), rules).unwrap();
        for url in inside.iter().chain(outside) {
            assert_eq!(scope.contains(&url.parse().unwrap()), inside.contains(url), "{url}");
        }
    }

    fn set(text: &str) -> BTreeSet<String> {
        [text.to_owned()].into()
    }

    #[test]
    fn a_page_is_found_as_people_type_it() {
        let start = "http://example.org:81/docs/".parse().unwrap();
        let scope = CrawlScope::new(&start, &ScopeRules::default()).unwrap();
        for (typed, path) in [
            ("/a", "/a"),
            ("example.org:81/a", "/a"),
            ("example.org/a", "/a"),
            ("a.html", "/docs/a.html"),
            ("docs/a", "/docs/a"),
            ("Help:Contents", "/docs/Help:Contents"),
            ("/go?to=https://example.net", "/go?to=https://example.net"),
        ] {
            let page = format!("http://example.org:81{path}").parse().unwrap();
            assert!(scope.pages_without_scheme(&start, typed).contains(&page), "{typed}");
        }
        assert_eq!(scope.pages_without_scheme(&start, "https://example.org/a"), []);
    }

    #[test]
    fn a_crawl_keeps_to_its_host() {
        check(
            &ScopeRules::default(),
            &["http://www.example.org/a", "https://www.example.org:8443/"],
            &[
                "https://example.org/",
                "ftp://www.example.org/",
                "https://www.example.org/cdn-cgi/l",
            ],
        );
    }

    #[test]
    fn hosts_and_subdomains_widen_it() {
        check(
            &ScopeRules { hosts: set("Example.NET:81"), subdomains: true, ..Default::default() },
            &["https://example.org/", "https://a.b.example.org/", "https://cdn.example.net/"],
            &["https://badexample.org/", "https://example.org.test/"],
        );
    }

    #[test]
    fn exclude_wins_over_include() {
        check(
            &ScopeRules {
                include: set("^/docs/"),
                exclude: set("org/docs/old"),
                ..Default::default()
            },
            &["https://www.example.org/docs/a"],
            &["https://www.example.org/a/docs/", "https://www.example.org/docs/old/a"],
        );
    }

    #[test]
    fn a_bad_pattern_is_named_in_one_line() {
        let rules = ScopeRules { exclude: set("(a"), ..Default::default() };
        let error = CrawlScope::new(&"https://example.org/".parse().unwrap(), &rules).unwrap_err();
        assert_eq!(
            error.to_string(),
            r#""(a" is not a regular expression that --exclude can use: unclosed group"#
        );
    }
}
