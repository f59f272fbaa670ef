//! What libpq takes from the process that it runs in.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

#[derive(Default)]
pub(super) struct ClientEnvironment {
    pub(super) variables: BTreeMap<String, String>,
    pub(super) home: Option<PathBuf>,
    pub(super) user: Option<String>,
}

impl ClientEnvironment {
    pub(super) fn of_this_process() -> Self {
        let variables = env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()))
            .filter(|(name, _)| name.starts_with("PG"));
        Self {
            variables: variables.collect(),
            home: env::home_dir(),
            user: whoami::username().ok(),
        }
    }

    pub(super) fn in_home(&self, file: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(file))
    }
}
