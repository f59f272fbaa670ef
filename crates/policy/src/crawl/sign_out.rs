//! When a crawl that has signed in may have been signed out, and what it does then.
//!
//! A page's answer is only a sign, since the page may be closed to this user anyhow. A witness
//! decides: a page that has worked, and that strangers do not get.

use url::Url;

use super::parameters;

/// The error code of a crawl that the site has signed out for good.
pub const SIGNED_OUT: &str = "signed_out";
/// The error code of a crawl that could not sign in.
pub const SIGN_IN_FAILED: &str = "sign_in_failed";

/// How the addresses of sign-in pages end.
const SIGN_IN_NAMES: [&str; 8] =
    ["login", "logon", "signin", "signon", "authorize", "authenticate", "anmelden", "connexion"];
/// So many sign-ins in a row that bring no page end the crawl.
const MOST_FRUITLESS_SIGN_INS: u32 = 3;
/// One 403 that passes on a second try may be chance.
const RECOVERIES_OF_LIMIT: u32 = 2;

/// What a response says, as far as the session is concerned.
pub enum Answer {
    Redirect(Url),
    SignInForm,
    Status(u16),
}

/// An answer that a site may give because it does not know who is asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, derive_more::Display)]
pub enum Sign {
    #[display("redirects to the sign-in page")]
    RedirectToForm,
    /// Most of these are ordinary redirects.
    #[display("redirects to another page")]
    RedirectElsewhere,
    #[display("shows the sign-in form")]
    FormInPlace,
    #[display("answers 401")]
    Unauthorized,
    #[display("answers 403")]
    Forbidden,
}

/// The addresses to which a site is known to send strangers.
#[derive(Debug, Default)]
pub struct SignInPages(Vec<Url>);

impl SignInPages {
    pub fn add(&mut self, url: &Url) {
        if !self.is_known(url) {
            self.0.push(url.clone());
        }
    }

    pub fn contains(&self, url: &Url) -> bool {
        self.is_known(url) || is_named_for_signing_in(url)
    }

    /// The sign-in page itself gives none, whatever it answers.
    pub fn sign(&self, url: &Url, answer: &Answer) -> Option<Sign> {
        let sign = match answer {
            Answer::Redirect(to) if is_respelling(url, to) => return None,
            Answer::Redirect(to) if self.contains(to) || names_way_back(to, url) => {
                Sign::RedirectToForm
            }
            Answer::Redirect(_) => Sign::RedirectElsewhere,
            Answer::SignInForm => Sign::FormInPlace,
            Answer::Status(401) => Sign::Unauthorized,
            Answer::Status(403) => Sign::Forbidden,
            Answer::Status(_) => return None,
        };
        // A page about signing in, such as `/docs/sso`, may be sent to the form like any other.
        let is_own_answer = match sign {
            Sign::FormInPlace | Sign::RedirectElsewhere => self.contains(url),
            _ => self.is_known(url),
        };
        (!is_own_answer).then_some(sign)
    }

    fn is_known(&self, url: &Url) -> bool {
        self.0.iter().any(|known| {
            known.origin() == url.origin()
                && same_path(known, url)
                && naming_parameters(known).eq(naming_parameters(url))
        })
    }
}

/// Keeps a crawl from signing in over and over.
#[derive(Debug, Default)]
pub struct SignIns {
    pub count: u32,
    since_last_page: u32,
    has_had_page: bool,
}

impl SignIns {
    pub fn on_sign_in(&mut self) {
        self.count += 1;
        self.since_last_page += 1;
    }

    pub fn on_page(&mut self) {
        self.since_last_page = 0;
        self.has_had_page = true;
    }

    pub fn has_had_page(&self) -> bool {
        self.has_had_page
    }

    /// A first sign-in that opened nothing may have had a wrong password, and is not repeated.
    pub fn may_repeat(&self) -> bool {
        self.has_had_page && self.since_last_page < MOST_FRUITLESS_SIGN_INS
    }
}

/// Tells pages that are forbidden from a limiter that answers 403, by their second tries.
///
/// The governor cannot, while a 403 may be a sign-out: to it a page that works after a new sign-in
/// would prove a limit.
#[derive(Debug, Default)]
pub struct ForbiddenPages {
    confirmed: u64,
    recovered: u32,
    has_limiter: bool,
}

impl ForbiddenPages {
    /// Every 403 is then the governor's, and says nothing of the session.
    pub fn has_limiter(&self) -> bool {
        self.has_limiter
    }

    pub fn on_limiter(&mut self) {
        self.has_limiter = true;
    }

    /// Only a pause rules out a limiter. It is made ever more rarely while pages stay forbidden.
    pub fn needs_pause(&self) -> bool {
        (self.confirmed + 1).is_power_of_two()
    }

    pub fn on_confirmed(&mut self) {
        self.confirmed += 1;
    }

    pub fn on_recovered(&mut self) {
        self.recovered += 1;
        self.has_limiter |= self.recovered >= RECOVERIES_OF_LIMIT;
    }
}

/// As from `/docs` to `/docs/`, to https, or to `www`.
fn is_respelling(from: &Url, to: &Url) -> bool {
    same_path(from, to) && from.query() == to.query() && bare_host(from) == bare_host(to)
}

fn bare_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_start_matches("www.")
}

fn same_path(one: &Url, other: &Url) -> bool {
    one.path().trim_end_matches('/').eq_ignore_ascii_case(other.path().trim_end_matches('/'))
}

/// Those that tell which page it is, and not where to go afterwards.
fn naming_parameters(url: &Url) -> impl Iterator<Item = (String, String)> {
    let pairs = url.query_pairs().into_owned();
    pairs.filter(|(_, value)| !value.starts_with('/') && !value.contains("://"))
}

/// As `/gate?next=/page` does for `/page`.
fn names_way_back(to: &Url, from: &Url) -> bool {
    from.path() != "/"
        && to.query_pairs().any(|(_, value)| {
            value.contains('/') && from.join(&value).is_ok_and(|back| same_path(&back, from))
        })
}

fn is_named_for_signing_in(url: &Url) -> bool {
    let file = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let stem = file.split(['.', ';']).next().unwrap_or_default();
    let values =
        parameters(url).map(|(_, value)| value).filter(|value| !value.contains(['/', '%']));
    std::iter::once(stem).chain(values).any(|word| {
        let word = word.to_ascii_lowercase().replace(['-', '_'], "");
        word == "sso" || SIGN_IN_NAMES.iter().any(|name| word.ends_with(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        Url::parse("https://example.org/").unwrap().join(path).unwrap()
    }

    fn pages() -> SignInPages {
        let mut pages = SignInPages::default();
        pages.add(&url("/index.php?page=door&back=/home"));
        pages
    }

    #[test]
    fn a_redirect_is_judged_by_where_it_leads() {
        for (to, sign) in [
            ("/index.php?page=door&back=/other", Some(Sign::RedirectToForm)),
            ("/users/sign_in", Some(Sign::RedirectToForm)),
            ("/wp-login.php?reauth=1", Some(Sign::RedirectToForm)),
            ("https://id.example.net/oauth/authorize?client=1", Some(Sign::RedirectToForm)),
            ("/gate?then=https%3A%2F%2Fexample.org%2Fdocs", Some(Sign::RedirectToForm)),
            ("/index.php?page=news", Some(Sign::RedirectElsewhere)),
            ("/login/help", Some(Sign::RedirectElsewhere)),
            ("https://www.example.org/Docs/", None),
        ] {
            assert_eq!(pages().sign(&url("/docs"), &Answer::Redirect(url(to))), sign, "{to}");
        }
    }

    #[test]
    fn the_form_is_a_sign_anywhere_but_on_its_own_page() {
        let sign = |path| pages().sign(&url(path), &Answer::SignInForm);
        assert_eq!(sign("/index.php?page=news"), Some(Sign::FormInPlace));
        assert_eq!((sign("/index.php?page=door"), sign("/admin/login/?next=/")), (None, None));
    }

    #[test]
    fn a_sign_in_is_repeated_only_while_that_brings_pages() {
        let mut sign_ins = SignIns::default();
        sign_ins.on_sign_in();
        assert!(!sign_ins.may_repeat());
        sign_ins.on_page();
        for _ in 0..MOST_FRUITLESS_SIGN_INS {
            assert!(sign_ins.may_repeat());
            sign_ins.on_sign_in();
        }
        assert!(!sign_ins.may_repeat());
    }
}
