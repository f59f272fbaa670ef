use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http::HeaderMap;
use mannerly_formats::urls;
use url::Url;

use crate::{BodyLimit, CookieJar, Head};

/// Make one with [`Request::get`] or [`Request::post`], and set the fields that should differ.
#[derive(Clone)]
pub struct Request {
    /// A user name and password in it are sent as Basic authentication, to its origin and to
    /// `https` on its host.
    pub url: Url,
    pub purpose: Purpose,
    /// Sent on every hop. They cannot replace the user agent.
    pub headers: HeaderMap,
    pub conditions: Option<Box<Conditions>>,
    pub credentials: Option<Credentials>,
    /// With a body the request is a POST.
    pub body: Option<Bytes>,
    /// Decides from the head of a response whether its body is read. By default, for a 2xx.
    pub wants_body: fn(&Head) -> bool,
    pub limit: BodyLimit,
    /// Whether cookies are kept from one hop of a redirect chain to the next.
    pub cookies: bool,
    /// On its site it gives each hop its cookies, and takes those that come back.
    pub jar: Option<CookieJar>,
    /// A bare 403 is then the caller's to judge, and tells the governor nothing: it may only mean
    /// that a session has ended.
    pub expects_forbidden: Option<FirstAttempt>,
    /// If not, a redirect is the answer.
    pub follows_redirects: bool,
    /// A redirect to `http` is not followed, and is the answer.
    pub tls_only: bool,
    /// Whether the response comes with [`Head::sent`].
    pub record: bool,
}

impl Request {
    pub fn get(url: Url, purpose: Purpose) -> Self {
        Self {
            url,
            purpose,
            headers: HeaderMap::new(),
            conditions: None,
            credentials: None,
            body: None,
            wants_body: |head| head.status.is_success(),
            limit: match purpose {
                Purpose::Audit | Purpose::FullText => BodyLimit::Page,
                _ => BodyLimit::Feed,
            },
            cookies: matches!(purpose, Purpose::Feed { .. } | Purpose::Validator),
            jar: None,
            expects_forbidden: None,
            follows_redirects: true,
            tls_only: false,
            record: false,
        }
    }

    /// The response's body is not read unless [`Request::wants_body`] is set.
    pub fn post(url: Url, purpose: Purpose, content_type: &'static str, body: Bytes) -> Self {
        let mut request = Self::get(url, purpose);
        let content_type = http::HeaderValue::from_static(content_type);
        request.headers.insert(http::header::CONTENT_TYPE, content_type);
        Self { body: Some(body), wants_body: |_| false, ..request }
    }
}

/// Holds when a request is first sent, and so not for a copy that the governor sends as a control.
#[derive(Clone, Default)]
pub struct FirstAttempt {
    is_over: Arc<AtomicBool>,
}

impl FirstAttempt {
    pub(crate) fn take(&self) -> bool {
        !self.is_over.swap(true, Ordering::Relaxed)
    }
}

/// Why we ask, which the user agent tells the site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Feed { id: i64, subscribers: u64 },
    FullText,
    Audit,
    Validator,
    WebSub,
    Webhook,
}

/// `If-None-Match` and `If-Modified-Since`. They go only to the URL whose response they quote:
/// the 304 of any other would say nothing.
#[derive(Clone)]
pub struct Conditions {
    url: Url,
    headers: HeaderMap,
}

impl Conditions {
    pub fn new(url: &Url, headers: HeaderMap) -> Self {
        Self { url: urls::without_credentials(url.clone()), headers }
    }

    pub(crate) fn for_url(&self, url: &Url) -> Option<&HeaderMap> {
        urls::are_same_but_for_login(&self.url, url).then_some(&self.headers)
    }
}

/// Headers that go to one origin and to no other. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Credentials {
    /// The URL that they were given for, without its login.
    url: Arc<Url>,
    headers: Arc<HeaderMap>,
    follow_to_https: bool,
}

impl Credentials {
    /// `headers`, and the user name and password in `url` if it has any, for the origin of `url`.
    pub fn new(url: &Url, mut headers: HeaderMap) -> Self {
        if let Some(login) = basic_authentication(url) {
            headers.entry(http::header::AUTHORIZATION).or_insert(login);
        }
        for value in headers.values_mut() {
            value.set_sensitive(true);
        }
        let url = Arc::new(urls::without_credentials(url.clone()));
        Self { url, headers: Arc::new(headers), follow_to_https: false }
    }

    /// As [`Credentials::new`], and they also go from `http` to `https` on the same host.
    pub fn of_feed(url: &Url, headers: HeaderMap) -> Self {
        Self { follow_to_https: true, ..Self::new(url, headers) }
    }

    /// Whether a request for `url` would carry any.
    pub fn go_to(&self, url: &Url) -> bool {
        self.for_url(url).is_some_and(|headers| !headers.is_empty())
    }

    pub(crate) fn for_url(&self, url: &Url) -> Option<&HeaderMap> {
        let may_go = if self.follow_to_https {
            urls::may_forward_credentials(&self.url, url)
        } else {
            self.url.origin() == url.origin()
        };
        may_go.then_some(&self.headers)
    }
}

/// <https://www.rfc-editor.org/rfc/rfc7617#section-2>
pub(crate) fn basic_authentication(url: &Url) -> Option<http::HeaderValue> {
    if !urls::has_login(url) {
        return None;
    }
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let login: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
    let text = format!("Basic {}", data_encoding::BASE64.encode(&login));
    let mut value = http::HeaderValue::try_from(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
