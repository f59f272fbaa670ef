//! Cookies that last for one redirect chain, and those that last for a crawl that has signed in.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cookie_store::{Cookie, CookieDomain, CookieStore, RawCookie};
use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};
use mannerly_formats::cookie_file::FileCookie;
use mannerly_policy::{Site, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

const MOST_COOKIES: usize = 50;
const MOST_IN_JAR: usize = 1000;
/// Of its name and value together.
const LONGEST_COOKIE: usize = 4096;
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

/// A browser's cookies. Clones share them, so a request that is made again sends the current ones.
#[derive(Clone)]
pub struct CookieJar {
    /// It keeps no other's. `None` for all sites.
    site: Option<Site>,
    contents: Arc<Mutex<JarContents>>,
}

#[derive(Default)]
struct JarContents {
    store: CookieStore,
    generation: Generation,
}

/// Tells the cookies of one sign-in from those of the next.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Generation(u64);

impl CookieJar {
    pub fn for_site(site: Site) -> Self {
        Self { site: Some(site), contents: Arc::default() }
    }

    /// For a sign-in, which may pass through other sites.
    pub fn for_all_sites() -> Self {
        Self { site: None, contents: Arc::default() }
    }

    pub fn covers(&self, url: &Url) -> bool {
        self.site.is_none() || self.site == Site::of(url)
    }

    pub fn is_empty(&self) -> bool {
        self.contents.lock().store.iter_unexpired().next().is_none()
    }

    /// The Cookie header for a request to `url`.
    pub fn header(&self, url: &Url) -> Option<HeaderValue> {
        let mut header = header_of(&self.contents.lock().store, url)?;
        header.set_sensitive(true);
        Some(header)
    }

    /// Adds a Set-Cookie header for each cookie that the scripts of the page at `url` may read.
    pub fn show_to_scripts(&self, url: &Url, headers: &mut HeaderMap) {
        let contents = self.contents.lock();
        for cookie in contents.store.matches(url) {
            let mut line = format!("{}={}; Path={}", cookie.name(), cookie.value(), &*cookie.path);
            if let CookieDomain::Suffix(domain) = &cookie.domain {
                line += &format!("; Domain={domain}");
            }
            if cookie.secure() == Some(true) {
                line += "; Secure";
            }
            if cookie.http_only() != Some(true)
                && let Ok(line) = HeaderValue::try_from(line)
            {
                headers.append(SET_COOKIE, line);
            }
        }
    }

    /// Takes a cookie as if its host had set it.
    pub fn import(&self, cookie: &FileCookie, now: Time) {
        let FileCookie { name, value, host, subdomains, path, secure, http_only, expires } = cookie;
        let mut line = format!("{name}={value}; Path={path}");
        if *subdomains {
            line += &format!("; Domain={host}");
        }
        if *secure {
            line += "; Secure";
        }
        if *http_only {
            line += "; HttpOnly";
        }
        if let Some(expires) = expires {
            line += &format!("; Max-Age={}", expires.saturating_sub(now.unix_seconds()));
        }
        if let Ok(url) = Url::parse(&format!("https://{host}"))
            && self.covers(&url)
            && let Some(cookie) = parsed(&line, &url)
        {
            self.contents.lock().insert(cookie, &url);
        }
    }

    /// Holds only what `other` has for this jar's site. The responses to earlier requests then
    /// change nothing: they may be those that delete the cookie of an ended session.
    pub fn replace_with(&self, other: &Self) {
        let cookies: Vec<_> = other.contents.lock().store.iter_unexpired().cloned().collect();
        let mut contents = self.contents.lock();
        contents.store.clear();
        contents.generation.0 += 1;
        for cookie in cookies {
            if let Ok(url) = Url::parse(&format!("https://{}", String::from(&cookie.domain)))
                && self.covers(&url)
            {
                contents.insert(cookie, &url);
            }
        }
    }

    /// Replaces the values that are this jar's business by hashes. A redirect chain can then be
    /// stored, and still tell a changed cookie from a loop.
    pub fn conceal(&self, chain: &mut Cookies) {
        let mut saved = chain.saved();
        for cookie in &mut saved {
            let is_ours = self.site.is_none() || self.site == cookie.domain.parse().ok();
            if is_ours && !cookie.value.starts_with(CONCEALED) {
                let mut hasher = DefaultHasher::new();
                cookie.value.hash(&mut hasher);
                cookie.value = format!("{CONCEALED}{:x}", hasher.finish() as u32);
            }
        }
        *chain = saved.into();
    }

    pub(crate) fn generation(&self) -> Generation {
        self.contents.lock().generation
    }

    /// Takes in what the response to `url` sets, if the request was of this `generation`.
    pub(crate) fn store(&self, url: &Url, headers: &HeaderMap, generation: Generation) {
        let mut contents = self.contents.lock();
        if contents.generation == generation && self.covers(url) {
            cookies_set(url, headers).for_each(|cookie| contents.insert(cookie, url));
        }
    }
}

impl JarContents {
    fn insert(&mut self, cookie: Cookie<'static>, url: &Url) {
        let is_known =
            self.store.contains(&String::from(&cookie.domain), &cookie.path, cookie.name());
        if !is_known && self.store.iter_any().count() >= MOST_IN_JAR {
            // The store never forgets a cookie that has expired.
            let live = self.store.iter_unexpired().cloned().map(Ok::<_, Infallible>);
            let Ok(store) = CookieStore::from_cookies(live, false);
            self.store = store;
        }
        if is_known || self.store.iter_any().count() < MOST_IN_JAR {
            // An error means that the cookie is to be ignored.
            let _ = self.store.insert(cookie, url);
        }
    }
}

fn cookies_set<'a>(
    url: &'a Url,
    headers: &'a HeaderMap,
) -> impl Iterator<Item = Cookie<'static>> + 'a {
    let lines = headers.get_all(SET_COOKIE).iter();
    lines.filter_map(move |line| parsed(str::from_utf8(line.as_bytes()).ok()?, url))
}

fn parsed(line: &str, url: &Url) -> Option<Cookie<'static>> {
    let cookie = Cookie::parse(line, url).ok()?;
    let fits = cookie.name().len() + cookie.value().len() <= LONGEST_COOKIE;
    // The store alone would accept a public suffix as the domain.
    let is_of_site = String::from(&cookie.domain).parse().ok() == Site::of(url);
    (fits && is_of_site).then(|| cookie.into_owned())
}

/// Of two cookies with one name, servers take the first, which is that of the longer path.
fn header_of(store: &CookieStore, url: &Url) -> Option<HeaderValue> {
    let mut matching = store.matches(url);
    matching.sort_by_key(|cookie| Reverse(cookie.path.len()));
    let pairs: Vec<_> =
        matching.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
    HeaderValue::try_from(pairs.join("; ")).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn a_jar_keeps_to_its_site_and_ignores_the_answers_to_an_earlier_session() {
        let (ours, other): (Url, Url) = (URL.parse().unwrap(), "https://id.net".parse().unwrap());
        let set = |jar: &CookieJar, url, line: &str, generation| {
            jar.store(url, &[(SET_COOKIE, line.parse().unwrap())].into_iter().collect(), generation)
        };
        let jar = CookieJar::for_site(Site::of(&ours).unwrap());
        let before = jar.generation();
        set(&jar, &ours, "old=1", before);
        let sign_in = CookieJar::for_all_sites();
        set(&sign_in, &ours, "s=1; Path=/", before);
        set(&sign_in, &other, "theirs=1", before);

        jar.replace_with(&sign_in);
        set(&jar, &ours, "s=; Path=/; Max-Age=0", before);
        set(&jar, &ours, "s=2; Path=/a", jar.generation());
        set(&jar, &other, "later=1", jar.generation());
        assert_eq!(jar.header(&ours).unwrap(), "s=2; s=1");
        assert_eq!(jar.header(&other), None);
    }

    #[test]
    fn scripts_are_shown_no_http_only_cookie() {
        let file = "#HttpOnly_.example.org TRUE / TRUE 0 id 1\n.example.org TRUE / TRUE 0 csrf 2";
        let (jar, url) = (CookieJar::for_all_sites(), URL.parse().unwrap());
        for cookie in mannerly_formats::cookie_file::parse(file.as_bytes()).unwrap() {
            jar.import(&cookie, Time::UNIX_EPOCH);
        }
        let mut headers = HeaderMap::new();
        jar.show_to_scripts(&url, &mut headers);
        let shown = Vec::from_iter(headers.values());
        assert_eq!(shown, ["csrf=2; Path=/; Domain=example.org; Secure"]);
        assert_eq!(jar.header(&url).unwrap(), "id=1; csrf=2");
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
