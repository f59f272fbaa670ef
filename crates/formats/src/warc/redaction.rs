//! Keeps credentials out of the records, also where a site repeats them.

use std::borrow::Cow;

use data_encoding::BASE64;
use http::header::{AUTHORIZATION, COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderName};
use memchr::memmem;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::urls::{self, logins, without_logins};

const CREDENTIAL_HEADERS: [&str; 8] = [
    "authentication-info",
    "authorization",
    "cookie",
    "proxy-authentication-info",
    "proxy-authorization",
    "set-cookie",
    "set-cookie2",
    "signature",
];
/// These hold no secrets, and their values, such as `text/html`, appear in ordinary responses.
const NEGOTIATING_HEADERS: [&str; 7] = [
    "accept",
    "accept-charset",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-type",
    "pragma",
];
/// A shorter value would match ordinary text.
const MIN_SECRET_BYTES: usize = 8;
/// Cookies hold preferences too. A session id is at least this long.
const MIN_COOKIE_BYTES: usize = 16;
/// Each secret costs a pass over the body, and a site chooses how many cookies it sets.
const MAX_SECRETS_PER_EXCHANGE: usize = 64;

/// The credentials of a crawl. It has no `Debug`, since it holds them.
#[derive(Clone, Default)]
pub struct Redaction {
    headers: Vec<HeaderName>,
    secrets: Vec<Vec<u8>>,
}

impl Redaction {
    /// For the login in `start`, and the headers that the operator gave.
    pub fn new(start: &Url, given: &HeaderMap) -> Self {
        let mut redaction = Self::default();
        let mut secrets = Vec::new();
        for (name, value) in given {
            if NEGOTIATING_HEADERS.contains(&name.as_str()) {
                continue;
            }
            redaction.headers.push(name.clone());
            let value = value.as_bytes();
            if name == COOKIE {
                secrets.extend(cookie_values(value).map(<[u8]>::to_vec));
            } else if name == AUTHORIZATION {
                // What follows the scheme.
                secrets.extend(value.splitn(2, |&byte| byte == b' ').last().map(<[u8]>::to_vec));
            } else {
                secrets.push(value.to_vec());
            }
        }
        if urls::has_login(start) {
            redaction.headers.push(AUTHORIZATION);
            redaction.secrets.push(start[Position::BeforeUsername..Position::BeforeHost].into());
            secrets.extend(forms_of_login(start));
        }
        redaction.add_secrets(start, secrets);
        redaction
    }

    /// For a crawl that signs in, with the values of its form's fields and of its cookie file.
    pub fn add_session<'a>(&mut self, start: &Url, secrets: impl Iterator<Item = &'a str>) {
        self.headers.push(COOKIE);
        self.add_secrets(start, secrets.map(Vec::from).collect());
    }

    fn add_secrets(&mut self, start: &Url, mut secrets: Vec<Vec<u8>>) {
        // A value such as the site's own host is no secret, and every record needs it.
        let public = urls::without_credentials(start.clone());
        secrets.retain(|secret| {
            secret.len() >= MIN_SECRET_BYTES
                && memmem::find(public.as_str().as_bytes(), secret).is_none()
        });
        self.secrets.extend(secrets);
    }

    /// Adds the secrets that one exchange brings: logins in its headers' URLs, and its cookies.
    /// Without a login, cookies give no access, so they are not masked.
    pub(super) fn with_exchange(&self, sent: &HeaderMap, received: &HeaderMap) -> Self {
        let mut found: Vec<&[u8]> = Vec::new();
        for value in received.values() {
            let value = value.as_bytes();
            found.extend(logins(value).into_iter().map(|login| &value[login]));
        }
        if !self.headers.is_empty() {
            let sent = sent.get_all(COOKIE).iter().flat_map(|list| cookie_values(list.as_bytes()));
            let set = received.get_all(SET_COOKIE).iter();
            let set = set.filter_map(|line| cookie_values(line.as_bytes()).next());
            found.extend(sent.chain(set).filter(|value| value.len() >= MIN_COOKIE_BYTES));
        }
        let mut redaction = self.clone();
        redaction
            .secrets
            .extend(found.into_iter().take(MAX_SECRETS_PER_EXCHANGE).map(<[u8]>::to_vec));
        redaction
    }

    pub(super) fn omits(&self, name: &HeaderName) -> bool {
        CREDENTIAL_HEADERS.contains(&name.as_str()) || self.headers.contains(name)
    }

    pub(super) fn header_value(&self, value: &[u8]) -> Vec<u8> {
        self.masked(&without_logins(value)).into_owned()
    }

    /// An asterisk for each byte of a secret, so that the offsets in a binary file still hold.
    pub(super) fn masked<'a>(&self, original: &'a [u8]) -> Cow<'a, [u8]> {
        let mut masked = Cow::Borrowed(original);
        for secret in &self.secrets {
            // The `@` of a login stays, and so its URL keeps its host.
            let length = secret.strip_suffix(b"@").unwrap_or(secret).len();
            for at in memmem::find_iter(original, secret) {
                masked.to_mut()[at..at + length].fill(b'*');
            }
        }
        masked
    }
}

/// The password as typed and as meant, and the login as Basic authentication. A user name without
/// a password is a token.
fn forms_of_login(url: &Url) -> [Vec<u8>; 3] {
    let secret = url.password().unwrap_or(url.username());
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let basic = BASE64.encode(&percent_decode_str(&pair).collect::<Vec<u8>>());
    [secret.into(), percent_decode_str(secret).collect(), basic.into()]
}

fn cookie_values(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pairs = list.split(|&byte| byte == b';');
    pairs.filter_map(|pair| pair.splitn(2, |&byte| byte == b'=').last()).map(<[u8]>::trim_ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        let parsed =
            |&(name, value): &(_, &str)| (HeaderName::from_static(name), value.parse().unwrap());
        pairs.iter().map(parsed).collect()
    }

    fn masked(redaction: &Redaction, text: &str) -> String {
        String::from_utf8(redaction.masked(text.as_bytes()).into_owned()).unwrap()
    }

    #[test]
    fn a_login_is_cut_from_each_url_of_a_header_and_nothing_else_is() {
        for (value, cut) in [
            ("https://me:p@ss@example.org/a", "https://example.org/a"),
            ("//token@example.org", "//example.org"),
            ("<http://a:b@x/>; rel=next, <//c:d@y>", "<http://x/>; rel=next, <//y>"),
            ("0; url=http://a:b@x/?to=http://c:d@y", "0; url=http://x/?to=http://y"),
            ("https://x/@me//logo@2x.png?a@b", "https://x/@me//logo@2x.png?a@b"),
            ("Bot (+https://x; bot@x)", "Bot (+https://x; bot@x)"),
        ] {
            assert_eq!(without_logins(value.as_bytes()), cut.as_bytes(), "{value}");
        }
    }

    #[test]
    fn what_the_operator_gave_is_masked_unless_pages_need_those_words() {
        let given = headers(&[
            ("authorization", "Bearer 12345678"),
            ("cookie", "lang=en; id=abcdefgh"),
            ("x-short", "1234567"),
            ("x-forwarded-host", "example.org"),
            ("accept", "text/html"),
        ]);
        let redaction = Redaction::new(&"https://me:pw@example.org/".parse().unwrap(), &given);
        let secret = "12345678 abcdefgh //me:pw@example.org bWU6cHc=";
        assert_eq!(masked(&redaction, secret), "******** ******** //*****@example.org ********");
        let ordinary = "Bearer en 1234567 example.org text/html pw";
        assert_eq!(masked(&redaction, ordinary), ordinary);
    }

    #[test]
    fn the_cookies_of_a_site_are_masked_in_its_pages_behind_a_login_only() {
        let sent = headers(&[("cookie", "a=0123456789abcdef")]);
        let received = headers(&[("set-cookie", "b=fedcba9876543210; Path=/a/long/path/here")]);
        let page = "0123456789abcdef fedcba9876543210 /a/long/path/here";
        let archived = |start: &str| {
            let redaction = Redaction::new(&start.parse().unwrap(), &HeaderMap::new());
            masked(&redaction.with_exchange(&sent, &received), page)
        };
        assert_eq!(archived("https://example.org/"), page);
        assert_eq!(
            archived("https://me:pw@example.org/"),
            format!("{0} {0} /a/long/path/here", "*".repeat(16))
        );
    }
}
