//! A site's requests, refusals, pauses and pace, over time.

use std::iter::successors;

use mannerly_engine::Engine;
use mannerly_engine::sites::{Bucket, Period};
use mannerly_policy::{Rate, Site, Time};
use mannerly_report::badge::Tone;
use mannerly_report::wording::TimeWords;

use crate::pages::chart::{Chart, Column};
use crate::problem::Result;

/// A chart starts at the first request, unless it would have fewer columns than this.
const FEWEST_COLUMNS: u32 = 24;

pub struct ActivityCharts {
    pub period: Period,
    pub requests: Chart,
    /// The pauses, and the pace.
    pub throttling: [Chart; 2],
}

impl ActivityCharts {
    /// Without a period, it is the last hour if that had any request.
    pub async fn read(engine: &Engine, site: &Site, asked: Option<Period>) -> Result<Self> {
        let mut period = asked.unwrap_or(Period::Hour);
        let mut buckets = engine.sites.activity(site, period).await?;
        if buckets.is_empty() && asked.is_none() {
            period = Period::TwoDays;
            buckets = engine.sites.activity(site, period).await?;
        }
        Ok(Self::of(period, &without_gaps(&buckets, period, engine.now())))
    }

    fn of(period: Period, buckets: &[Bucket]) -> Self {
        let format = if period == Period::Hour { "%H:%M:%S" } else { "%-d %b, %H:%M" };
        let chart = |title, series, values: fn(&Bucket) -> Vec<f64>| {
            let column = |bucket: &Bucket| Column {
                label: bucket.at.written(format),
                values: values(bucket),
            };
            Chart { title, series, columns: buckets.iter().map(column).collect() }
        };
        Self {
            period,
            requests: chart(
                "Requests",
                &[("Accepted", Tone::Good), ("Refusals", Tone::Wait)],
                |at| vec![at.requests.saturating_sub(at.refusals) as f64, at.refusals as f64],
            ),
            throttling: [
                chart("Pauses", &[("Pauses", Tone::Wait)], |at| vec![at.pauses as f64]),
                chart("Pace, in requests per second", &[("Pace", Tone::Calm)], |at| {
                    vec![(at.pace.map_or(0.0, Rate::as_per_second) * 1000.0).round() / 1000.0]
                }),
            ],
        }
    }

    pub fn is_of_an_hour(&self) -> bool {
        self.period == Period::Hour
    }
}

fn without_gaps(buckets: &[Bucket], period: Period, now: Time) -> Vec<Bucket> {
    let shortest = now.floor(period.span()) - period.span() * (FEWEST_COLUMNS - 1);
    let start = buckets.first().map_or(shortest, |first| first.at.min(shortest));
    let starts =
        successors(Some(start), |&at| Some(at + period.span())).take_while(|&at| at <= now);
    let mut known = buckets.iter().copied().peekable();
    let blank = |at| Bucket { at, requests: 0, refusals: 0, pauses: 0, pace: None };
    starts.map(|at| known.next_if(|bucket| bucket.at == at).unwrap_or(blank(at))).collect()
}
