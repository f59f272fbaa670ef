use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

use crate::HOUR;

/// What a reader's plan promises for the feeds that they follow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Plan {
    pub max_interval: Option<Duration>,
    /// Whether the reader may boost a feed.
    pub boost: bool,
}

/// The `[plans]` section of the configuration, laid over `free`, `pro` and `team`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plans(BTreeMap<String, Plan>);

impl Plans {
    /// The plan of a reader who was given none.
    pub const DEFAULT: &str = "free";

    pub fn get(&self, name: &str) -> Option<Plan> {
        self.0.get(name).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Plan)> {
        self.0.iter().map(|(name, plan)| (name.as_str(), *plan))
    }
}

impl Default for Plans {
    fn default() -> Self {
        let paid = Plan { max_interval: Some(HOUR), boost: true };
        let plans = [(Self::DEFAULT, Plan::default()), ("pro", paid), ("team", paid)];
        Self(plans.map(|(name, plan)| (name.to_owned(), plan)).into())
    }
}

impl<'de> Deserialize<'de> for Plans {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct PlanSection {
            #[serde(default, with = "humantime_serde")]
            max_interval: Option<Duration>,
            boost: Option<bool>,
        }

        let mut plans = Self::default();
        for (name, section) in BTreeMap::<String, PlanSection>::deserialize(deserializer)? {
            if section.max_interval == Some(Duration::ZERO) {
                let problem = format!("max_interval of the plan {name:?} must be more than zero");
                return Err(de::Error::custom(problem));
            }
            let plan = plans.0.entry(name).or_default();
            plan.max_interval = section.max_interval.or(plan.max_interval);
            plan.boost = section.boost.unwrap_or(plan.boost);
        }
        Ok(plans)
    }
}
