//! The hub's side of a subscription, for tests.

use std::collections::HashMap;
use std::time::Duration;

use data_encoding::HEXLOWER;
use http::HeaderMap;
use mannerly_fetch::Request;
use ring::hmac;
use tokio::time::Instant;
use url::form_urlencoded;

use crate::Engine;

pub const LEASE: Duration = Duration::from_secs(2 * 86_400);

/// A request that reached a hub.
#[derive(Clone)]
pub struct Asked {
    pub at: Instant,
    pub hub: String,
    pub form: HashMap<String, String>,
}

impl Asked {
    /// `None` if the request has no form.
    pub fn of(request: &Request) -> Option<Self> {
        let form = form_urlencoded::parse(request.body.as_ref()?).into_owned().collect();
        Some(Self { at: Instant::now(), hub: request.url.to_string(), form })
    }

    pub fn token(&self) -> String {
        self.form["hub.callback"].rsplit('/').next().unwrap().to_owned()
    }

    pub async fn verify(&self, engine: &Engine) {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(["hub.mode", "hub.topic"].map(|name| (name, &self.form[name])))
            .append_pair("hub.challenge", "c")
            .append_pair("hub.lease_seconds", &LEASE.as_secs().to_string())
            .finish();
        assert_eq!(engine.websub.answer_hub(self.token(), &query).await.unwrap(), "c");
    }

    pub async fn push(&self, engine: &Engine, body: String) {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.form["hub.secret"].as_bytes());
        let tag = HEXLOWER.encode(hmac::sign(&key, body.as_bytes()).as_ref());
        let mut headers = HeaderMap::new();
        headers.insert("x-hub-signature", format!("sha256={tag}").parse().unwrap());
        let inbox = engine.websub.inbox(self.token()).await.unwrap().unwrap();
        inbox.receive(headers, body.into()).await.unwrap();
    }
}
