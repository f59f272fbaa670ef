//! A hub that does only what a test tells it to.

use std::collections::HashMap;

use mannerly_testkit::{Reply, Request, Server, eventually};
use ring::hmac;
use url::{Url, form_urlencoded};

use crate::service::{Answer, Call};

pub struct Hub(pub Server);

impl Hub {
    /// Accepts every request.
    pub fn start() -> Self {
        Self(Server::start(|_| Reply::status(202)))
    }

    pub fn url(&self) -> String {
        self.0.url("/hub")
    }

    /// Waits for the request with this index.
    #[track_caller]
    pub fn asked(&self, index: usize) -> Asked {
        eventually("a request to the hub", || self.0.requests().get(index).map(Asked::of))
    }
}

/// A request to a hub.
pub struct Asked(HashMap<String, String>);

impl Asked {
    pub fn of(request: &Request) -> Self {
        assert_eq!(request.method, "POST");
        assert_eq!(request.header("content-type"), Some("application/x-www-form-urlencoded"));
        Self(form_urlencoded::parse(&request.body).into_owned().collect())
    }

    pub fn field(&self, name: &str) -> &str {
        &self.0[&format!("hub.{name}")]
    }

    pub fn call(&self, fields: &[(&str, &str)]) -> Answer {
        let fields = fields.iter().map(|(name, value)| (format!("hub.{name}"), value));
        let url = Url::parse_with_params(self.field("callback"), fields).unwrap();
        Call::new("GET", url.as_str()).send("")
    }

    pub fn verify(&self, mode: &str, topic: &str) -> Answer {
        let lease = ("lease_seconds", "86400");
        self.call(&[("mode", mode), ("topic", topic), ("challenge", "<b>1 + é"), lease])
    }

    #[track_caller]
    pub fn confirm(&self) {
        let answer = self.verify(self.field("mode"), self.field("topic")).is(200);
        assert_eq!(answer.body, "<b>1 + é");
        assert_eq!(answer.header("content-type"), Some("text/plain; charset=utf-8"));
    }

    pub fn signature(&self, method: &str, body: &str) -> String {
        let algorithm = match method {
            "sha1" => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            "sha256" => hmac::HMAC_SHA256,
            "sha384" => hmac::HMAC_SHA384,
            _ => hmac::HMAC_SHA512,
        };
        let key = hmac::Key::new(algorithm, self.field("secret").as_bytes());
        let tag = hmac::sign(&key, body.as_bytes());
        format!("{method}={}", data_encoding::HEXLOWER.encode(tag.as_ref()))
    }

    pub fn unsigned(&self) -> Call {
        Call::new("POST", self.field("callback")).header("content-type", "application/atom+xml")
    }

    pub fn push_signed(&self, signature: &str, body: &str) -> Answer {
        self.unsigned().header("x-hub-signature", signature).send(body)
    }

    pub fn push(&self, body: &str) -> Answer {
        self.push_signed(&self.signature("sha256", body), body)
    }
}
