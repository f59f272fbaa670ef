use std::str::FromStr;

use data_encoding::HEXLOWER;
use mannerly_fetch::random;

/// The text of a token, a sign-in link or a session. It has no `Debug` or `Display`, to stay out
/// of logs.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub(super) fn random() -> Self {
        Self(HEXLOWER.encode(&random::bytes::<24>()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Secret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token is one or more ASCII letters, digits or signs, with no spaces");
        }
        Ok(Self(text.to_owned()))
    }
}
