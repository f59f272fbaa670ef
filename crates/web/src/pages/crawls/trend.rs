//! The scores of one start URL's crawls, as a line.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::{Crawl, CrawlId};
use mannerly_policy::Time;
use mannerly_report::wording::TimeWords;

const BEST: f64 = 100.0;
/// Where the scale may begin. Most sites score near the top, where small steps must show.
const FLOORS: [f64; 4] = [98.0, 90.0, 80.0, 50.0];

#[derive(Template)]
#[template(path = "parts/trend.html")]
pub struct Trend {
    /// Oldest first.
    points: Vec<Point>,
    floor: f64,
}

impl HtmlSafe for Trend {}

struct Point {
    crawl: CrawlId,
    at: Time,
    score: f64,
    is_incomplete: bool,
    /// In percent of the drawing, from its top left.
    x: f64,
    y: f64,
}

impl Trend {
    /// From crawls that are newest first. `None` unless two of them have a score.
    pub fn of(history: &[Crawl]) -> Option<Self> {
        let scored: Vec<_> =
            history.iter().rev().filter_map(|crawl| Some((crawl, crawl.score?))).collect();
        let steps = scored.len().checked_sub(1).filter(|&steps| steps > 0)?;
        let floor = floor_below(scored.iter().map(|&(_, score)| score).fold(BEST, f64::min));
        let points = scored.into_iter().enumerate().map(|(step, (crawl, score))| Point {
            crawl: crawl.id,
            at: crawl.created_at,
            score,
            is_incomplete: crawl.incomplete,
            x: (step as f64 / steps as f64 * 100.0).round(),
            y: ((BEST - score) / (BEST - floor) * 100.0).round(),
        });
        Some(Self { points: points.collect(), floor })
    }

    fn has_incomplete(&self) -> bool {
        self.points.iter().any(|point| point.is_incomplete)
    }
}

fn floor_below(lowest: f64) -> f64 {
    FLOORS.into_iter().find(|&floor| floor < lowest).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_begins_just_below_the_lowest_score() {
        assert_eq!([100.0, 98.0, 84.5, 12.0, 0.0].map(floor_below), [98.0, 90.0, 80.0, 0.0, 0.0]);
    }
}
