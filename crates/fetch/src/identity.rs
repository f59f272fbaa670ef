//! Who we say we are.

use std::net::IpAddr;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, de};
use url::Url;

use crate::Purpose;

/// The `[bot]` section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bot {
    #[serde(deserialize_with = "product_token")]
    pub name: String,
    pub operator: Option<String>,
    /// Where publishers ask to opt out.
    pub email: Option<String>,
    pub contact_url: Option<Url>,
    pub addresses: Vec<IpAddr>,
    /// The first signs; all are published.
    pub signing_keys: Vec<PathBuf>,
    /// The site that serves the key directory, if it is not that of the contact URL.
    pub signature_agent: Option<Url>,
}

impl Default for Bot {
    fn default() -> Self {
        Self {
            name: "Mannerly".to_owned(),
            operator: None,
            email: None,
            contact_url: None,
            addresses: Vec::new(),
            signing_keys: Vec::new(),
            signature_agent: None,
        }
    }
}

impl Bot {
    /// Publishers match on `/1.0` and analytics tools on the plural, so neither ever changes.
    pub fn user_agent(&self, purpose: Purpose) -> String {
        let purpose = match purpose {
            Purpose::Feed { id, subscribers } => {
                &format!("{subscribers} subscribers; feed-id={id}")
            }
            Purpose::FullText => "full text",
            Purpose::Audit => "site audit",
            Purpose::Validator => "feed validator",
            Purpose::WebSub => "WebSub subscriber",
            Purpose::Webhook => "webhook",
        };
        match &self.contact_url {
            Some(contact) => format!("{}/1.0 (+{contact}; {purpose})", self.name),
            None => format!("{}/1.0 ({purpose})", self.name),
        }
    }
}

fn product_token<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if name.is_empty() || !name.bytes().all(fits) {
        return Err(de::Error::custom(format!(
            "the bot's name {name:?} cannot stand in a user agent; use letters, digits, - and _"
        )));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_agent_names_the_bot_its_contact_and_its_purpose() {
        let mut bot = Bot::default();
        let feed = Purpose::Feed { id: 7, subscribers: 1 };
        assert_eq!(bot.user_agent(feed), "Mannerly/1.0 (1 subscribers; feed-id=7)");

        bot.contact_url = "https://example.org/bot".parse().ok();
        let audit = "Mannerly/1.0 (+https://example.org/bot; site audit)";
        assert_eq!(bot.user_agent(Purpose::Audit), audit);
    }
}
