use std::num::NonZeroU32;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use mannerly_engine::sites::{SiteChange, SiteReport, Sites};
use mannerly_policy::{Rate, SECOND, Site, words};

use crate::exit::CommandResult;
use crate::output::{Output, Row, or_dash};

const PAGE: usize = 500;

#[derive(Subcommand)]
pub enum SitesCommand {
    /// List the sites with their pauses, pace and settings
    List,
    /// Change the lasting settings of one site
    Set(SetSiteCommand),
}

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct SetSiteCommand {
    /// A domain or an IP address
    site: Site,
    /// The most requests in flight at once
    #[arg(long, value_name = "N", group = "change")]
    connections: Option<NonZeroU32>,
    /// The most requests per time, like 5, 5/s or 1/min
    #[arg(long, value_name = "RATE", group = "change")]
    max_rate: Option<Rate>,
    /// Go back to the configuration or the default for these
    #[arg(long, value_name = "SETTING", value_delimiter = ',', group = "change")]
    clear: Vec<SettingName>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SettingName {
    Connections,
    MaxRate,
}

impl SitesCommand {
    pub async fn run(self, sites: &Sites, out: &mut Output) -> CommandResult {
        match self {
            Self::List => {
                let if_empty = "No sites yet. Add a feed, or crawl one.";
                out.list(if_empty, async |last: Option<&SiteReport>| {
                    sites.list(last.map(|report| report.site.as_str()), PAGE).await
                })
                .await
            }
            Self::Set(set) => {
                let change = SiteChange {
                    connections: set.change(set.connections, SettingName::Connections),
                    max_rate: set.change(set.max_rate, SettingName::MaxRate),
                };
                let report = sites.set(&set.site, change).await?;
                out.object(&report, |text| text.table(std::slice::from_ref(&report)))
            }
        }
    }
}

impl SetSiteCommand {
    /// `None` leaves the setting as it is, and `Some(None)` clears it.
    fn change<T>(&self, value: Option<T>, setting: SettingName) -> Option<Option<T>> {
        (value.is_some() || self.clear.contains(&setting)).then_some(value)
    }
}

impl Row for SiteReport {
    const FIELDS: &[&str] = &[
        "site",
        "paused_until",
        "connections",
        "max_connections",
        "max_rate",
        "pace",
        "refusals_24h",
        "due",
        "lag_seconds",
    ];
    const HEADINGS: &[&str] =
        &["SITE", "CONNECTIONS", "MAX RATE", "PACE", "REFUSALS 24H", "DUE", "LAG", "PAUSED UNTIL"];

    fn cells(&self) -> Vec<String> {
        let lag = SECOND.saturating_mul(self.lag_seconds.try_into().unwrap_or(u32::MAX));
        vec![
            self.site.to_string(),
            format!("{} of {}", self.connections, self.max_connections),
            or_dash(self.max_rate),
            or_dash(self.pace),
            self.refusals_24h.to_string(),
            self.due.to_string(),
            if lag.is_zero() { "-".to_owned() } else { words::duration(lag) },
            or_dash(self.paused_until),
        ]
    }
}
