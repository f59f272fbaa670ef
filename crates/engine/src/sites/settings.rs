use std::num::NonZeroU32;

use mannerly_policy::Rate;
use mannerly_policy::governor::SiteSettings;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::patch::present;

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
    pub(super) fn apply(self, settings: &mut SiteSettings) {
        if let Some(connections) = self.connections {
            settings.connections = connections.map(NonZeroU32::get);
        }
        if let Some(max_rate) = self.max_rate {
            settings.max_rate = max_rate;
        }
    }

    pub(super) fn only_clears(self) -> bool {
        self.connections.flatten().is_none() && self.max_rate.flatten().is_none()
    }
}
