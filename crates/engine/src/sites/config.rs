//! The `[sites]` section of the configuration.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;

use mannerly_policy::governor::SiteSettings;
use mannerly_policy::{Groups, Rate, Site};
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, SiteSection>")]
pub struct SitesConfig {
    pub(super) settings: HashMap<Site, SiteSettings>,
    pub(crate) groups: Groups,
}

impl SitesConfig {
    /// `stored` wins over the configuration, setting by setting.
    pub(super) fn in_force(&self, site: &Site, stored: SiteSettings) -> SiteSettings {
        let configured = self.settings.get(site).copied().unwrap_or_default();
        SiteSettings {
            connections: stored.connections.or(configured.connections),
            max_rate: stored.max_rate.or(configured.max_rate),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SiteSection {
    connections: Option<NonZeroU32>,
    max_rate: Option<Rate>,
    #[serde(default)]
    domains: Vec<Site>,
}

impl TryFrom<BTreeMap<String, SiteSection>> for SitesConfig {
    type Error = String;

    fn try_from(sections: BTreeMap<String, SiteSection>) -> Result<Self, String> {
        let twice = |site| format!("the site {site} stands twice under [sites]; keep it in one");
        let mut config = Self::default();
        let mut leaders = HashMap::new();
        for (name, SiteSection { connections, max_rate, domains }) in sections {
            let site = name.parse::<Site>().map_err(|error| error.to_string())?;
            for named in domains.iter().chain([&site]) {
                named.check_takes_settings().map_err(|error| error.to_string())?;
            }
            let settings = SiteSettings { connections: connections.map(NonZeroU32::get), max_rate };
            if config.settings.insert(site.clone(), settings).is_some() {
                return Err(twice(site));
            }
            for domain in domains.into_iter().filter(|domain| *domain != site) {
                let earlier = leaders.insert(domain.clone(), site.clone());
                if earlier.is_some_and(|earlier| earlier != site) {
                    return Err(twice(domain));
                }
            }
        }
        if let Some(domain) = leaders.keys().find(|domain| config.settings.contains_key(domain)) {
            return Err(twice(domain.clone()));
        }
        config.groups =
            Groups::new(config.settings.keys(), leaders).map_err(|error| error.to_string())?;
        Ok(config)
    }
}
