//! Every kind of limiter, at many rates and latencies, each with and without Retry-After.
//!
//! `cargo test -p mannerly-policy print_the_table -- --ignored --nocapture` prints the figures.

use std::fmt;

use super::{Limiter, Outcome, RunLimits, Scenario};
use crate::MINUTE;

const NEAR: &[f64] = &[0.001, 0.02, 0.1];
const FAR: &[f64] = &[0.4, 1.0];
const ANY: &[f64] = &[0.001, 0.02, 0.1, 0.4, 1.0];
const WINDOWS: [(usize, f64); 7] =
    [(5, 1.0), (20, 1.0), (50, 5.0), (100, 10.0), (30, 60.0), (100, 60.0), (300, 60.0)];

struct Row {
    name: &'static str,
    cases: Vec<Scenario>,
    latencies: &'static [f64],
    /// What no run may exceed: refusals per 100 pages (or bans), and time divided by the floor.
    bounds: (f64, f64),
}

fn row(
    name: &'static str,
    limiters: impl IntoIterator<Item = Limiter>,
    latencies: &'static [f64],
    bounds: (f64, f64),
) -> Row {
    Row { name, cases: limiters.into_iter().map(Scenario::crawl).collect(), latencies, bounds }
}

/// Each pair as a plain bucket, and as nginx with `nodelay`.
fn buckets(pairs: &[(f64, f64)]) -> Vec<Limiter> {
    let kinds = |&(rate, burst)| {
        [Limiter::Bucket { rate, burst }, Limiter::Nginx { rate, burst, nodelay: true }]
    };
    pairs.iter().flat_map(kinds).collect()
}

fn no_burst(rates: &[f64]) -> Vec<Limiter> {
    rates.iter().map(|&rate| Limiter::Nginx { rate, burst: 0.0, nodelay: true }).collect()
}

fn windows(sizes: &[(usize, f64)]) -> Vec<Limiter> {
    let kinds = |&(requests, seconds)| {
        let sliding = |counts_refused| Limiter::SlidingWindow { requests, seconds, counts_refused };
        [Limiter::FixedWindow { requests, seconds }, sliding(false), sliding(true)]
    };
    sizes.iter().flat_map(kinds).collect()
}

fn quotas(name: &'static str, latencies: &'static [f64], slowest: f64) -> Row {
    let mut limiters = windows(&[(20, 1.0), (100, 10.0), (100, 60.0)]);
    limiters.push(Limiter::Bucket { rate: 20.0, burst: 20.0 });
    row(name, limiters, latencies, (0.0, slowest)).with(|case| case.announces_quota = true)
}

fn bucket_rows() -> Vec<Row> {
    let usual = [(2.0, 5.0), (5.0, 40.0), (10.0, 10.0), (20.0, 10.0), (35.0, 15.0), (50.0, 10.0)];
    let fast = |rate| [10.0, 100.0].map(|burst| Limiter::Bucket { rate, burst });
    let bans = [(2.0, 5.0), (10.0, 20.0), (20.0, 10.0), (50.0, 50.0)];
    let changing = |rate| {
        [1.0, 2.0].map(|last| Limiter::Changing {
            rate,
            burst: 10.0,
            every: 333,
            factors: [1.0, 0.5, last],
        })
    };
    vec![
        row("bucket, 2 to 50/s", buckets(&usual), NEAR, (2.5, 1.25)),
        row(
            "nginx without `nodelay`, 2 to 50/s",
            usual.map(|(rate, burst)| Limiter::Nginx { rate, burst, nodelay: false }),
            NEAR,
            (2.5, 1.5),
        ),
        row("bucket, 100/s, 5,000 pages", fast(100.0), &NEAR[..2], (1.0, 1.3))
            .with(|case| case.pages = 5000),
        row(
            "no burst allowance, 0.5 to 50/s",
            no_burst(&[0.5, 2.0, 10.0, 20.0, 50.0]),
            &NEAR[..2],
            (2.5, 1.6),
        ),
        row(
            "bucket that bans (bans)",
            bans.map(|(rate, burst)| Limiter::Ban { rate, burst }),
            ANY,
            (5.0, f64::INFINITY),
        ),
        row("halves, then doubles", [5.0, 20.0, 40.0].map(changing).concat(), NEAR, (4.0, 1.7)),
    ]
}

fn counting_rows() -> Vec<Row> {
    vec![
        row("window, 1 to 60 s", windows(&WINDOWS), &NEAR[..2], (5.0, 1.5)),
        row(
            "1 to 6 connections",
            [1, 2, 3, 4, 6].map(Limiter::Connections),
            &[0.1, 0.4, 1.0],
            (5.0, 1.5),
        ),
        quotas("announced quota", &NEAR[..2], 1.2),
        row(
            "500 feeds, bucket of 2 to 50/s",
            buckets(&usual_for_feeds()),
            NEAR,
            (2.5, f64::INFINITY),
        )
        .with(|case| {
            (case.limits, case.pages, case.time_to_wait) = (RunLimits::FEEDS, 500, 5 * MINUTE);
        }),
    ]
}

fn usual_for_feeds() -> [(f64, f64); 4] {
    [(2.0, 5.0), (10.0, 20.0), (20.0, 10.0), (50.0, 10.0)]
}

/// Where the pauses alone, or the climb back from halved connections, cost more than the rows
/// above allow. These bounds only keep the figures from getting worse.
fn hard_rows() -> Vec<Row> {
    vec![
        row(
            "bucket, 2 to 20/s, far",
            buckets(&[(2.0, 5.0), (10.0, 10.0), (20.0, 5.0)]),
            FAR,
            (2.5, 1.4),
        ),
        row("bucket of 2 to 5 at 50/s", buckets(&[(50.0, 2.0), (50.0, 5.0)]), NEAR, (2.5, 1.5)),
        row(
            "bucket, 500/s, 5,000 pages",
            [Limiter::Bucket { rate: 500.0, burst: 50.0 }],
            &NEAR[..1],
            (1.0, 1.6),
        )
        .with(|case| case.pages = 5000),
        row("no burst allowance, far", no_burst(&[2.0, 20.0, 50.0]), &ANY[2..], (2.5, 4.5)),
        row("no burst allowance, busy machine", no_burst(&[10.0, 25.0]), &NEAR[..2], (5.0, 2.5))
            .with(|case| case.stalls = 0.03),
        row("window, far", windows(&WINDOWS[..5]), &ANY[2..], (6.0, 2.0)),
        row(
            "1 to 6 connections, fast pages",
            [1, 2, 4, 6].map(Limiter::Connections),
            &[0.02],
            (5.0, 3.0),
        ),
        quotas("announced quota, far", &ANY[2..], 2.0),
    ]
}

/// Each run's refusals and time, as the bounds count them.
struct Figures(Vec<(f64, f64, Scenario)>);

impl Row {
    fn with(mut self, change: impl Fn(&mut Scenario)) -> Self {
        self.cases.iter_mut().for_each(change);
        self
    }

    fn measure(&self, rounds: usize) -> Figures {
        let mut runs = Vec::new();
        for case in self.cases.iter().cycle().take(rounds * self.cases.len()) {
            for (&latency, retry_after) in
                self.latencies.iter().flat_map(|each| [(each, false), (each, true)])
            {
                let scenario =
                    Scenario { latency, retry_after, seed: runs.len() as u64, ..case.clone() };
                let outcome = scenario.run();
                assert_eq!(outcome.answers.len(), scenario.pages, "pages lost: {scenario:?}");
                runs.push((
                    offences(&scenario, &outcome),
                    outcome.seconds / scenario.floor(),
                    scenario,
                ));
            }
        }
        Figures(runs)
    }

    fn check(&self) {
        for (refusals, time, scenario) in self.measure(1).0 {
            let within = refusals <= self.bounds.0 && time <= self.bounds.1;
            assert!(
                within,
                "{}: {refusals} refusals, {time:.2} × the floor: {scenario:?}",
                self.name
            );
        }
    }
}

fn offences(scenario: &Scenario, outcome: &Outcome) -> f64 {
    if let Limiter::Ban { .. } = scenario.limiter {
        let mut bans = outcome.refusals.clone();
        bans.dedup_by(|later, first| *later < *first + 60.0 + scenario.latency);
        return bans.len() as f64;
    }
    (100 * outcome.refusals.len()) as f64 / scenario.pages as f64
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.len())?;
        let (refusals, times) =
            self.0.iter().map(|run| (run.0, run.1)).unzip::<_, _, Vec<_>, Vec<_>>();
        for (mut column, digits) in [(refusals, 1), (times, 2)] {
            column.sort_by(f64::total_cmp);
            let (median, worst) = (column[column.len() / 2], column[column.len() - 1]);
            write!(f, " | {median:.digits$} / {worst:.digits$}")?;
        }
        Ok(())
    }
}

#[test]
fn buckets_are_crawled_close_to_the_floor_with_few_refusals() {
    bucket_rows().iter().for_each(Row::check);
}

#[test]
fn windows_connections_quotas_and_feeds_keep_their_bounds() {
    counting_rows().iter().for_each(Row::check);
}

#[test]
fn hard_cases_lose_no_page_and_get_no_worse() {
    hard_rows().iter().for_each(Row::check);
}

#[test]
#[ignore = "prints the table of docs/rate-limits.md, from ten times the seeds"]
fn print_the_table() {
    println!(
        "| limiter | latency | runs | refusals per 100 pages | time ÷ floor | runs past the bounds |"
    );
    println!("|---|---|---|---|---|---|");
    for row in [bucket_rows(), counting_rows(), hard_rows()].into_iter().flatten() {
        let figures = row.measure(10);
        let past = figures.0.iter().filter(|run| run.0 > row.bounds.0 || run.1 > row.bounds.1);
        let millis: Vec<_> =
            row.latencies.iter().map(|latency| (latency * 1000.0).to_string()).collect();
        println!("| {} | {} ms | {figures} | {} |", row.name, millis.join(", "), past.count());
    }
}
