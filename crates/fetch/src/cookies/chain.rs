//! The cookies that last for one redirect chain.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use cookie_store::{Cookie, CookieDomain, CookieStore, RawCookie};
use http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use super::headers::{cookies_set, header_of};

const MOST_COOKIES: usize = 50;
/// Starts the hash that stands for a cookie's value.
const CONCEALED: &str = "concealed-";

/// Most chains never get a cookie, so the store is made for the first one.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<SavedCookie>", into = "Vec<SavedCookie>")]
pub struct Cookies(Option<Box<CookieStore>>);

/// A cookie as it is saved with a crawl's pending page, and as it is compared. It has no expiry:
/// renewing a cookie must not hide a loop, and waiting in our queue must not lose one.
#[derive(PartialEq, Hash, Serialize, Deserialize)]
struct SavedCookie {
    name: String,
    value: String,
    domain: String,
    subdomains: bool,
    path: String,
    secure: bool,
}

impl Cookies {
    pub fn is_empty(&self) -> bool {
        self.unexpired().next().is_none()
    }

    /// Takes in what the response to `url` sets.
    pub fn store(&mut self, url: &Url, headers: &HeaderMap) {
        for cookie in cookies_set(url, headers) {
            self.insert(cookie, url);
        }
    }

    /// The Cookie header for a request to `url`.
    pub fn header(&self, url: &Url) -> Option<HeaderValue> {
        header_of(self.0.as_ref()?, url)
    }

    /// Replaces the values by hashes, in the domains that are secret.
    pub(super) fn conceal(&mut self, is_secret: impl Fn(&str) -> bool) {
        let mut saved = self.saved();
        for cookie in &mut saved {
            if is_secret(&cookie.domain) && !cookie.value.starts_with(CONCEALED) {
                let mut hasher = DefaultHasher::new();
                cookie.value.hash(&mut hasher);
                cookie.value = format!("{CONCEALED}{:x}", hasher.finish() as u32);
            }
        }
        *self = saved.into();
    }

    fn insert(&mut self, cookie: Cookie<'static>, url: &Url) {
        let store = self.0.get_or_insert_default();
        let is_known = store.contains(&String::from(&cookie.domain), &cookie.path, cookie.name());
        if is_known || store.iter_unexpired().count() < MOST_COOKIES {
            // An error means that the cookie is to be ignored.
            let _ = store.insert(cookie, url);
        }
    }

    fn unexpired(&self) -> impl Iterator<Item = &Cookie<'static>> {
        self.0.iter().flat_map(|store| store.iter_unexpired())
    }

    fn saved(&self) -> Vec<SavedCookie> {
        let saved = self.unexpired().map(|cookie| SavedCookie {
            name: cookie.name().to_owned(),
            value: cookie.value().to_owned(),
            domain: String::from(&cookie.domain),
            subdomains: matches!(cookie.domain, CookieDomain::Suffix(_)),
            path: String::from(&cookie.path),
            secure: cookie.secure() == Some(true),
        });
        saved.collect()
    }
}

impl From<Cookies> for Vec<SavedCookie> {
    fn from(cookies: Cookies) -> Self {
        cookies.saved()
    }
}

impl From<Vec<SavedCookie>> for Cookies {
    fn from(saved: Vec<SavedCookie>) -> Self {
        let mut cookies = Self::default();
        for SavedCookie { name, value, domain, subdomains, path, secure } in saved {
            let Ok(url) = Url::parse(&format!("https://{domain}")) else { continue };
            let mut raw = RawCookie::build((name, value)).path(path).secure(secure).build();
            if subdomains {
                raw.set_domain(domain);
            }
            if let Ok(cookie) = Cookie::try_from_raw_cookie(&raw, &url) {
                cookies.insert(cookie, &url);
            }
        }
        cookies
    }
}

impl PartialEq for Cookies {
    fn eq(&self, other: &Self) -> bool {
        self.saved() == other.saved()
    }
}

impl Hash for Cookies {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.saved().hash(hasher);
    }
}

impl fmt::Debug for Cookies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.unexpired().map(|cookie| cookie.name())).finish()
    }
}

#[cfg(test)]
mod tests {
    use http::header::SET_COOKIE;

    use super::*;
    use crate::cookies::headers::LONGEST_COOKIE;

    const URL: &str = "https://www.example.org/a/b";

    fn set_by(lines: &[&str]) -> Cookies {
        let headers = lines.iter().map(|line| (SET_COOKIE, line.parse().unwrap()));
        let mut cookies = Cookies::default();
        cookies.store(&URL.parse().unwrap(), &headers.collect());
        cookies
    }

    fn sent(lines: &[&str], to: &str) -> Option<HeaderValue> {
        set_by(lines).header(&to.parse().unwrap())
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

    #[test]
    fn an_expired_cookie_is_not_sent_and_removes_an_earlier_one() {
        for expired in [
            "a=2; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            "a=2; expires=Thu, 01-Jan-1970 00:00:01 GMT",
            "a=2; Expires=Sunday, 06-Nov-94 08:49:37 GMT",
            "a=2; Max-Age=-1; Expires=Fri, 31 Dec 9999 23:59:59 GMT",
        ] {
            assert_eq!(sent(&[expired], URL), None, "{expired}");
            assert_eq!(sent(&["a=1", expired], URL), None, "{expired}");
            assert!(set_by(&["a=1", expired]).is_empty(), "{expired}");
        }
        let lasting = [
            "a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT",
            "b=1; Max-Age=99999999999999999999; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            "c=\"%31\"; Expires=never",
        ];
        assert_eq!(sent(&lasting, URL).unwrap(), "a=1; b=1; c=\"%31\"");
    }

    #[test]
    fn a_cookie_for_a_public_suffix_or_another_domain_is_refused() {
        assert!(set_by(&["a=1; Domain=org", "b=1; Domain=shop.example.org"]).is_empty());
    }

    #[test]
    fn cookies_are_limited_in_size_and_number_but_can_still_be_replaced() {
        let mut lines = vec![format!("long={}", "x".repeat(LONGEST_COOKIE))];
        lines.extend((0..=MOST_COOKIES).map(|number| format!("n{number}=1")));
        lines.push("n0=2".to_owned());
        let lines: Vec<_> = lines.iter().map(String::as_str).collect();
        let header = sent(&lines, URL).unwrap();
        let pairs: Vec<_> = header.to_str().unwrap().split("; ").collect();
        assert_eq!((pairs.len(), pairs[0]), (MOST_COOKIES, "n0=2"));
    }

    #[test]
    fn deleted_cookies_leave_room_for_others() {
        let set_and_delete = |number| [format!("n{number}=1"), format!("n{number}=; Max-Age=0")];
        let lines: Vec<_> = (0..MOST_COOKIES).flat_map(set_and_delete).collect();
        let lines: Vec<_> = lines.iter().map(String::as_str).chain(["s=1"]).collect();
        assert_eq!(sent(&lines, URL).unwrap(), "s=1");
    }

    #[test]
    fn a_renewed_cookie_is_the_same_and_a_changed_one_is_not() {
        assert_eq!(set_by(&["a=1; Max-Age=60"]), set_by(&["a=1; Max-Age=600"]));
        assert_ne!(set_by(&["a=1"]), set_by(&["a=2"]));
    }

    #[test]
    fn cookies_are_saved_in_the_form_that_databases_hold() {
        let saved = serde_json::json!([
            {"name": "a", "value": "1", "domain": "www.example.org", "subdomains": false,
             "path": "/a", "secure": false},
            {"name": "b", "value": "2", "domain": "example.org", "subdomains": true,
             "path": "/", "secure": true},
        ]);
        let cookies = set_by(&["a=1; Max-Age=600", "b=2; Domain=example.org; Path=/; Secure"]);
        assert_eq!(serde_json::to_value(&cookies).unwrap(), saved);
        assert_eq!(serde_json::from_value::<Cookies>(saved).unwrap(), cookies);
    }
}
