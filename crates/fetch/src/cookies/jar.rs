//! The cookies of a crawl that has signed in.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;

use cookie_store::{Cookie, CookieDomain, CookieStore};
use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};
use mannerly_formats::cookie_file::FileCookie;
use mannerly_policy::{Site, Time};
use parking_lot::Mutex;
use url::Url;

use super::chain::Cookies;
use super::headers::{cookies_set, header_of, parsed};

const MOST_IN_JAR: usize = 1000;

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

    /// Of the cookies that a request to `url` has.
    pub fn names(&self, url: &Url) -> HashSet<String> {
        let contents = self.contents.lock();
        contents.store.get_request_values(url).map(|(name, _)| name.to_owned()).collect()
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
        chain.conceal(|domain| self.site.is_none() || self.site == domain.parse().ok());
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

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "https://www.example.org/a/b";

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
}
