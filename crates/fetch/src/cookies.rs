//! Cookies that last for one redirect chain: <https://www.rfc-editor.org/rfc/rfc6265#section-5.3>

use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};
use mannerly_policy::Site;
use serde::{Deserialize, Serialize};
use url::Url;

const MOST_COOKIES: usize = 50;
const LONGEST_COOKIE: usize = 4096;

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cookies(Vec<Cookie>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    subdomains: bool,
    path: String,
    secure: bool,
}

impl Cookies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in what the response to `url` sets.
    pub fn store(&mut self, url: &Url, headers: &HeaderMap) {
        let lines = headers.get_all(SET_COOKIE).iter().filter(|line| line.len() <= LONGEST_COOKIE);
        for line in lines.filter_map(|line| str::from_utf8(line.as_bytes()).ok()) {
            let Some((cookie, expired)) = Cookie::parse(url, line) else { continue };
            match (self.0.iter().position(|kept| kept.key() == cookie.key()), expired) {
                (Some(index), true) => drop(self.0.remove(index)),
                (Some(index), false) => self.0[index] = cookie,
                (None, false) if self.0.len() < MOST_COOKIES => self.0.push(cookie),
                (None, _) => {}
            }
        }
    }

    /// The Cookie header for a request to `url`.
    pub fn header(&self, url: &Url) -> Option<HeaderValue> {
        let matching = self.0.iter().filter(|cookie| cookie.goes_to(url));
        let pairs: Vec<_> =
            matching.map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect();
        HeaderValue::try_from(pairs.join("; ")).ok().filter(|value| !value.is_empty())
    }
}

impl std::fmt::Debug for Cookies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(|cookie| &cookie.name)).finish()
    }
}

impl Cookie {
    /// The cookie, and whether it is set only to be removed.
    fn parse(url: &Url, line: &str) -> Option<(Self, bool)> {
        let mut parts = line.split(';');
        let (name, value) = parts.next()?.split_once('=')?;
        let folder = url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut cookie = Self {
            name: name.trim().to_owned(),
            value: value.trim().to_owned(),
            domain: url.host_str()?.to_owned(),
            subdomains: false,
            path: if folder.is_empty() { "/" } else { folder }.to_owned(),
            secure: false,
        };
        let mut expired = false;
        for attribute in parts {
            let (name, value) = attribute.split_once('=').unwrap_or((attribute, ""));
            match (name.trim().to_ascii_lowercase().as_str(), value.trim()) {
                ("domain", domain) if !domain.is_empty() => {
                    cookie.domain = domain.trim_start_matches('.').to_ascii_lowercase();
                    cookie.subdomains = true;
                }
                ("path", path) if path.starts_with('/') => path.clone_into(&mut cookie.path),
                ("secure", _) => cookie.secure = true,
                ("max-age", age) => expired = age.parse().is_ok_and(|age: i64| age <= 0),
                _ => {}
            }
        }
        let within_site = cookie.domain.parse::<Site>().ok() == Site::of(url);
        (within_site && cookie.covers(url.host_str()?)).then_some((cookie, expired))
    }

    fn key(&self) -> (&str, &str, &str) {
        (&self.name, &self.domain, &self.path)
    }

    fn covers(&self, host: &str) -> bool {
        host.strip_suffix(&self.domain)
            .is_some_and(|rest| rest.is_empty() || self.subdomains && rest.ends_with('.'))
    }

    fn goes_to(&self, url: &Url) -> bool {
        let below =
            |rest: &str| rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/');
        self.covers(url.host_str().unwrap_or_default())
            && url.path().strip_prefix(&self.path).is_some_and(below)
            && (!self.secure || url.scheme() == "https")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(lines: &[&'static str], to: &str) -> Option<HeaderValue> {
        let headers = lines.iter().map(|line| (SET_COOKIE, HeaderValue::from_static(line)));
        let mut cookies = Cookies::default();
        cookies.store(&"https://www.example.org/a/b".parse().unwrap(), &headers.collect());
        cookies.header(&to.parse().unwrap())
    }

    #[test]
    fn a_cookie_keeps_to_its_host_path_and_scheme() {
        for (line, to, goes) in [
            ("n=1", "https://www.example.org/a/c", true),
            ("n=1", "https://www.example.org/ab", false),
            ("n=1", "https://sub.www.example.org/a", false),
            ("n=1; Path=/; Domain=.Example.org", "http://example.org/x", true),
            ("n=1; Path=/; Domain=org", "https://other.org/", false),
            ("n=1; Path=/; Domain=other.org", "https://other.org/", false),
            ("n=1; Secure", "http://www.example.org/a", false),
        ] {
            assert_eq!(sent(&[line], to).is_some(), goes, "{line} to {to}");
        }
    }

    #[test]
    fn a_later_cookie_replaces_or_removes_an_earlier_one() {
        let lines = ["a=1", "b=1", "c=1", "a=2", "b=; Max-Age=0"];
        assert_eq!(sent(&lines, "https://www.example.org/a").unwrap(), "a=2; c=1");
    }
}
