use std::str::FromStr;

use data_encoding::HEXLOWER;
use mannerly_fetch::random;
use mannerly_policy::Time;
use mannerly_store::secrets;
use ring::digest::{SHA256, digest};
use ring::hmac;
use subtle::ConstantTimeEq;

use crate::{Engine, Result};

/// The secret that opens the private routes. It has no `Debug` or `Display`, to stay out of logs.
#[derive(Clone)]
pub struct Token(String);

/// What stands in for the token, for a time.
#[derive(Debug, Clone, Copy)]
pub enum Pass {
    /// A browser keeps it.
    Session,
    /// A link carries it, and it buys a session.
    Ticket,
}

impl Token {
    /// The database's token, made at its first use.
    pub(super) async fn stored(engine: &Engine) -> Result<Self> {
        let fresh = HEXLOWER.encode(&random::bytes::<24>());
        Ok(Self(engine.store().write(move |tx| secrets::get_or_insert(tx, "token", &fresh)).await?))
    }

    /// Digests are compared, so the time taken gives away neither content nor length.
    pub fn matches(&self, offered: &[u8]) -> bool {
        let [ours, theirs] = [self.0.as_bytes(), offered].map(|token| digest(&SHA256, token));
        ours.as_ref().ct_eq(theirs.as_ref()).into()
    }

    /// Every node admits it, until the token changes.
    pub fn issue(&self, pass: Pass, until: Time) -> String {
        let until = until.unix_seconds();
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes());
        let tag = hmac::sign(&key, format!("{pass:?} until {until}").as_bytes());
        format!("{until}.{}", HEXLOWER.encode(tag.as_ref()))
    }

    pub fn admits(&self, pass: Pass, text: &str, now: Time) -> bool {
        let until = text.split_once('.').and_then(|(until, _)| until.parse().ok());
        let until = until.map(Time::from_unix_seconds).filter(|&until| until > now);
        until.is_some_and(|until| self.issue(pass, until).as_bytes().ct_eq(text.as_bytes()).into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token is one or more ASCII letters, digits or signs, with no spaces");
        }
        Ok(Self(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::HOUR;

    use super::*;

    #[test]
    fn a_pass_holds_for_its_own_token_use_and_time_only() {
        let [token, other] = ["one", "two"].map(|text| text.parse::<Token>().unwrap());
        let now = Time::UNIX_EPOCH;
        let session = token.issue(Pass::Session, now + HOUR);
        assert!(token.admits(Pass::Session, &session, now));
        assert!(!token.admits(Pass::Session, &session, now + HOUR));
        assert!(!token.admits(Pass::Ticket, &session, now));
        assert!(!other.admits(Pass::Session, &session, now));
        assert!(!token.admits(Pass::Session, &session.replace("3600.", "7200."), now));
    }
}
