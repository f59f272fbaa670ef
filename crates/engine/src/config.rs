//! The configuration file. Each section's type lives with the job that reads it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ipnet::IpNet;
use mannerly_fetch::{Bot, Limits, Route};
use mannerly_policy::schedule::{Plans, ScheduleRules};
use mannerly_policy::words;
use serde::Deserialize;

use crate::feeds::{FeedsConfig, Retention};
use crate::sites::SitesConfig;
use crate::webhooks::WebhooksConfig;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where the file is: relative paths in it start there.
    #[serde(skip)]
    pub folder: PathBuf,
    pub bot: Bot,
    pub crawl: crate::crawl::CrawlConfig,
    pub limits: Limits,
    pub feeds: FeedsConfig,
    #[serde(deserialize_with = "ScheduleRules::deserialize_checked")]
    pub schedule: ScheduleRules,
    pub plans: Plans,
    pub retention: Retention,
    pub serve: crate::serve::ServeConfig,
    pub nodes: mannerly_policy::nodes::NodeRules,
    pub routes: Vec<Route>,
    pub sites: SitesConfig,
    pub validator: crate::validate::ValidatorConfig,
    pub webhooks: WebhooksConfig,
    pub websub: mannerly_policy::websub::WebSubRules,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the configuration {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{path}, line {line}: {cause}")]
    Wrong { path: PathBuf, line: usize, cause: String },
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let text = fs::read_to_string(path)
            .map_err(|cause| ConfigError::Unreadable { path: path.to_owned(), cause })?;
        let wrong = |error: &toml::de::Error, cause| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            ConfigError::Wrong { path: path.to_owned(), line, cause }
        };
        let document = toml::Deserializer::parse(&text)
            .map_err(|error| wrong(&error, error.message().to_owned()))?;
        let mut config: Self = serde_path_to_error::deserialize(document)
            .map_err(|error| wrong(error.inner(), cause_with_key(&error)))?;
        config.folder = path.parent().unwrap_or(path).to_owned();
        config.crawl.start_paths_at(&config.folder);
        Ok(config)
    }

    pub(crate) fn for_door(&self, allow_network: Vec<IpNet>) -> mannerly_fetch::DoorOptions {
        mannerly_fetch::DoorOptions {
            bot: self.bot.clone(),
            limits: self.limits.clone(),
            routes: self.routes.clone(),
            folder: self.folder.clone(),
            allow_network,
            webhook_network: self.webhooks.allow_network.clone(),
            groups: self.sites.groups.clone(),
        }
    }
}

fn cause_with_key(error: &serde_path_to_error::Error<toml::de::Error>) -> String {
    let cause = words::plain_types(error.inner().message());
    let key = error.path().to_string();
    let last_part = key.rsplit('.').next().unwrap_or_default();
    let names_key = last_part.is_empty() || cause.contains(&format!("`{last_part}`"));
    if names_key { cause } else { format!("`{key}` is wrong: {cause}") }
}
