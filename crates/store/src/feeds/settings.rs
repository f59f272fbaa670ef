//! What one process must tell the others about all feeds.

use strum::AsRefStr;

use crate::sql::params;
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum SharedSetting {
    /// A hash of the configuration that the due times were worked out with.
    Planning,
    /// Where the service's public routes are.
    BaseUrl,
}

pub fn get(tx: &Tx, setting: SharedSetting) -> Result<Option<String>> {
    tx.optional("SELECT value FROM feed_settings WHERE name = ?1", params![setting.as_ref()])
}

pub fn set(tx: &Tx, setting: SharedSetting, value: &str) -> Result<()> {
    tx.execute(
        "INSERT INTO feed_settings (name, value) VALUES (?1, ?2)
         ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        params![setting.as_ref(), value],
    )
}
