use std::collections::BTreeSet;

use regex::Regex;
use url::{Position, Url};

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

/// Which URLs belong to a crawl.
#[derive(Debug, Clone)]
pub struct CrawlScope {
    start_url: String,
    hosts: Vec<String>,
    subdomains: bool,
    include: Vec<Regex>,
    exclude: Vec<Regex>,
}

impl CrawlScope {
    pub fn new(start_url: &Url, rules: &ScopeRules) -> Result<Self, ScopeError> {
        Ok(Self {
            start_url: host_of(start_url).to_owned(),
            hosts: rules.hosts.iter().map(|text| host(text)).collect::<Result<_, _>>()?,
            subdomains: rules.subdomains,
            include: patterns("include", &rules.include)?,
            exclude: patterns("exclude", &rules.exclude)?,
        })
    }

    /// The start URL has redirected to `start_url`.
    pub fn move_to(&mut self, start_url: &Url) {
        host_of(start_url).clone_into(&mut self.start_url);
    }

    /// Patterns are tried on the whole URL and on its path and query, so `^/docs/` works too.
    pub fn contains(&self, url: &Url) -> bool {
        let matches = |pattern: &Regex| {
            pattern.is_match(url.as_str()) || pattern.is_match(&url[Position::BeforePath..])
        };
        matches!(url.scheme(), "http" | "https")
            && self.has_host(host_of(url))
            // Cloudflare's own addresses, such as its e-mail protection, are no pages of the site.
            && !url.path().starts_with("/cdn-cgi/")
            && (self.include.is_empty() || self.include.iter().any(matches))
            && !self.exclude.iter().any(matches)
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
    let compile = |text: &String| {
        Regex::new(text).map_err(|error| {
            // The lines before the last draw the pattern again.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            ScopeError::Pattern { flag, pattern: text.clone(), cause: cause.to_owned() }
        })
    };
    texts.iter().map(compile).collect()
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
