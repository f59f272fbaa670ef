use std::num::NonZeroU32;

use mannerly_policy::governor::Settings;
use mannerly_policy::{Note, Rate, Site};
use mannerly_store::sites;
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::SiteReport;
use crate::{Engine, Error, Result};

/// A change to a site's lasting settings. A field that is left out stays as it is; null clears it.
#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SiteChange {
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<u32>, minimum = 1, maximum = 4294967295u32)]
    pub connections: Option<Option<NonZeroU32>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<Rate>)]
    pub max_rate: Option<Option<Rate>>,
}

impl SiteChange {
    fn only_clears(self) -> bool {
        self.connections.flatten().is_none() && self.max_rate.flatten().is_none()
    }
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

impl Engine {
    /// What was set with [`Engine::set_site`], without the configuration's part.
    pub async fn site_settings(&self, site: &Site) -> Result<Settings> {
        let governed = self.door().sites().group(site);
        Ok(self.store().read(move |tx| sites::get(tx, &governed)).await?.settings)
    }

    /// Takes effect on runs under way too. A grouped domain stands for its group, and a
    /// platform's suffix gathers its subdomains for as long as it has a setting.
    pub async fn set_site(&self, site: &Site, change: SiteChange) -> Result<SiteReport> {
        if let Err(error) = site.check_takes_settings()
            && !change.only_clears()
        {
            return Err(Error::Invalid(Note::new("registry_suffix", error.to_string())));
        }
        // Another process may have grouped it a moment ago.
        self.site_sync().catch_up().await?;
        let site = &self.door().sites().group(site);
        let governed = site.clone();
        let write = self.store().write(move |tx| {
            sites::change_settings(tx, &governed, |settings| {
                let connections = change.connections.map(|count| count.map(NonZeroU32::get));
                settings.connections = connections.unwrap_or(settings.connections);
                settings.max_rate = change.max_rate.unwrap_or(settings.max_rate);
            })
        });
        write.await?;
        self.site_sync().catch_up().await?;
        if site.is_platform_suffix() {
            self.regroup_feeds(site).await?;
            if !self.door().sites().platforms().contains(site) {
                // Those requests were its subdomains', and would keep it in the list of sites.
                let suffix = site.clone();
                self.store().write(move |tx| sites::forget_last_asked(tx, &suffix)).await?;
            }
        }
        self.site(site).await
    }
}
