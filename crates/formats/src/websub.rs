//! The messages of [WebSub](https://www.w3.org/TR/websub/), as a subscriber writes and reads them.

use std::time::Duration;

use data_encoding::HEXLOWER_PERMISSIVE;
use http::HeaderMap;
use mannerly_policy::websub::{Callback, HubMode, Links, ResponseLinks};
use ring::hmac;
use url::{Url, form_urlencoded};

use crate::{headers, urls};

pub const FORM_TYPE: &str = "application/x-www-form-urlencoded";

/// The links of a response to `url`, given those of its document if that was read.
pub fn response_links(headers: &HeaderMap, url: &Url, document: Option<Links>) -> ResponseLinks {
    ResponseLinks { headers: header_links(headers, url), document }
}

/// The hubs and the topic in the Link headers of a response to `url`.
pub fn header_links(headers: &HeaderMap, url: &Url) -> Links {
    let with_rel = |relation| {
        let base = || urls::without_credentials(url.clone());
        let targets = headers::link_targets(headers, relation).into_iter();
        targets.filter_map(move |target| base().join(&target).ok()).filter(urls::is_web)
    };
    Links { hubs: with_rel("hub").collect(), topic: with_rel("self").next() }
}

/// <https://www.w3.org/TR/websub/#subscriber-sends-subscription-request>
pub fn request_form(mode: HubMode, topic: &Url, callback: &Callback, lease: Duration) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.append_pair("hub.mode", mode.as_ref())
        .append_pair("hub.topic", topic.as_str())
        .append_pair("hub.callback", callback.url.as_str());
    if mode == HubMode::Subscribe {
        form.append_pair("hub.secret", &callback.secret)
            .append_pair("hub.lease_seconds", &lease.as_secs().max(1).to_string());
    }
    form.finish()
}

/// What a hub says with a GET to a callback.
#[derive(Debug, PartialEq)]
pub enum HubCall {
    /// <https://www.w3.org/TR/websub/#hub-verifies-intent>
    Verify { mode: HubMode, topic: Url, challenge: String, lease: Option<Duration> },
    /// <https://www.w3.org/TR/websub/#subscription-validation>
    Deny { topic: Url, reason: Option<String> },
}

impl HubCall {
    pub fn parse(query: &str) -> Option<Self> {
        let field = |wanted: &str| {
            let mut fields = form_urlencoded::parse(query.as_bytes());
            fields.find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
        };
        let topic = field("hub.topic")?.parse().ok()?;
        Some(match field("hub.mode")?.as_str() {
            "denied" => Self::Deny { topic, reason: field("hub.reason") },
            mode => Self::Verify {
                mode: mode.parse().ok()?,
                topic,
                challenge: field("hub.challenge")?,
                lease: field("hub.lease_seconds")
                    .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok()),
            },
        })
    }
}

/// <https://www.w3.org/TR/websub/#signature-validation>
pub fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    signature(headers).is_some_and(|(algorithm, tag)| {
        hmac::verify(&hmac::Key::new(algorithm, secret.as_bytes()), body, &tag).is_ok()
    })
}

fn signature(headers: &HeaderMap) -> Option<(hmac::Algorithm, Vec<u8>)> {
    let (method, hex) = headers.get("x-hub-signature")?.to_str().ok()?.split_once('=')?;
    let algorithm = match method.trim().to_ascii_lowercase().as_str() {
        "sha1" => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
        "sha256" => hmac::HMAC_SHA256,
        "sha384" => hmac::HMAC_SHA384,
        "sha512" => hmac::HMAC_SHA512,
        _ => return None,
    };
    Some((algorithm, HEXLOWER_PERMISSIVE.decode(hex.trim().as_bytes()).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(name: &'static str, value: &str) -> HeaderMap {
        HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())])
    }

    /// The second case of RFC 2202 and of RFC 4231.
    #[test]
    fn a_signature_is_the_whole_hmac_of_the_body() {
        let body = b"what do ya want for nothing?";
        let signs = |value: &str| is_signed(&header("x-hub-signature", value), body, "Jefe");
        let sha1 = "sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79";
        assert!(signs(sha1) && signs(&sha1.to_uppercase()));
        assert!(signs("sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"));
        for wrong in [&sha1[..25], &sha1[5..], "sha1=", &sha1.replace("sha1", "md5"), "sha1=zz"] {
            assert!(!signs(wrong), "{wrong}");
        }
        assert!(!is_signed(&HeaderMap::new(), body, "Jefe"));
    }

    #[test]
    fn relative_links_are_resolved_without_the_credentials_of_the_feed() {
        let headers = header("link", "<mailto:a@b>; rel=hub, </hub>; rel=hub, <f>; rel=\"self\"");
        let links = header_links(&headers, &"https://me:pw@example.org/a/b".parse().unwrap());
        assert_eq!(links.hubs, ["https://example.org/hub".parse().unwrap()]);
        assert_eq!(links.topic.unwrap().as_str(), "https://example.org/a/f");
    }

    #[test]
    fn an_unreadable_lease_is_no_lease_and_a_missing_challenge_no_call() {
        let start = "hub.mode=subscribe&hub.topic=http%3A%2F%2Fexample.org";
        let call = HubCall::parse(&format!("{start}&hub.challenge=a%2Bb&hub.lease_seconds=-1"));
        let topic = "http://example.org/".parse().unwrap();
        let challenge = "a+b".to_owned();
        assert_eq!(
            call,
            Some(HubCall::Verify { mode: HubMode::Subscribe, topic, challenge, lease: None })
        );
        assert_eq!(HubCall::parse(start), None);
    }
}
