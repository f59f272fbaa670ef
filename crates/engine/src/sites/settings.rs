use std::num::NonZeroU32;

use mannerly_policy::governor::Settings;
use mannerly_policy::{Rate, Site};
use mannerly_store::sites;
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::SiteReport;
use crate::{Engine, Result};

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

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

impl Engine {
    /// What was set with [`Engine::set_site`], without the configuration's part.
    pub async fn site_settings(&self, site: &Site) -> Result<Settings> {
        let governed = self.door().sites().group(site).clone();
        Ok(self.store().read(move |tx| sites::get(tx, &governed)).await?.settings)
    }

    /// Takes effect on runs under way too. A grouped domain stands for its group.
    pub async fn set_site(&self, site: &Site, change: SiteChange) -> Result<SiteReport> {
        let governed = self.door().sites().group(site).clone();
        let write = self.store().write(move |tx| {
            sites::change_settings(tx, &governed, |settings| {
                let connections = change.connections.map(|count| count.map(NonZeroU32::get));
                settings.connections = connections.unwrap_or(settings.connections);
                settings.max_rate = change.max_rate.unwrap_or(settings.max_rate);
            })
        });
        write.await?;
        self.keeper().catch_up().await?;
        self.site(site).await
    }
}
