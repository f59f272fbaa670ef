//! Charts, as inline SVG. Their words are HTML, which stays legible at any width.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_report::badge::{Badge, Tone};
use mannerly_report::wording::NumberWords;

/// Of the drawing, in its own units. A column is one unit wide.
const HEIGHT: f64 = 100.0;
/// So that the smallest value can still be seen.
const THINNEST: f64 = 1.5;

/// Stacked columns over time, with a table of the same figures.
#[derive(Template)]
#[template(path = "parts/chart.html")]
pub struct Chart {
    pub title: &'static str,
    pub series: &'static [(&'static str, Tone)],
    pub columns: Vec<Column>,
}

pub struct Column {
    pub label: String,
    /// One for each series.
    pub values: Vec<f64>,
}

struct Block<'a> {
    x: usize,
    y: f64,
    height: f64,
    tone: Tone,
    column: &'a Column,
    name: &'a str,
    value: f64,
}

impl HtmlSafe for Chart {}

impl Column {
    fn total(&self) -> f64 {
        self.values.iter().sum()
    }

    fn is_empty(&self) -> bool {
        self.total() == 0.0
    }
}

impl Chart {
    pub fn is_empty(&self) -> bool {
        self.columns.iter().all(Column::is_empty)
    }

    fn top(&self) -> u64 {
        round_up(self.columns.iter().map(Column::total).fold(0.0, f64::max))
    }

    fn blocks(&self) -> Vec<Block<'_>> {
        let top = self.top() as f64;
        let mut blocks = Vec::new();
        for (x, column) in self.columns.iter().enumerate() {
            let mut y = HEIGHT;
            for (&value, &(name, tone)) in column.values.iter().zip(self.series) {
                if value > 0.0 {
                    let height = (value / top * HEIGHT).max(THINNEST);
                    y -= height;
                    blocks.push(Block { x, y, height, tone, column, name, value });
                }
            }
        }
        blocks
    }
}

/// A round number whose half is whole too.
fn round_up(value: f64) -> u64 {
    let mut round =
        (0..18).flat_map(|power| [2, 4, 6, 8, 10].map(|digit| digit * 10_u64.pow(power)));
    round.find(|&top| top as f64 >= value).unwrap_or(u64::MAX)
}

/// One bar that is divided into the parts of a whole, with their figures below.
#[derive(Template)]
#[template(path = "parts/shares.html")]
pub struct Shares {
    /// Each with the sum of those before it.
    parts: Vec<(Badge, u64, u64)>,
    total: u64,
}

impl HtmlSafe for Shares {}

impl FromIterator<(Badge, u64)> for Shares {
    fn from_iter<I: IntoIterator<Item = (Badge, u64)>>(counts: I) -> Self {
        let mut shares = Self { parts: Vec::new(), total: 0 };
        for (badge, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
            shares.parts.push((badge, count, shares.total));
            shares.total += count;
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_ends_at_a_round_number() {
        assert_eq!([0.0, 2.0, 2.5, 11.0, 830.0].map(round_up), [2, 2, 4, 20, 1000]);
    }

    #[test]
    fn the_values_of_a_column_are_stacked_from_the_bottom() {
        let columns = vec![Column { label: String::new(), values: vec![5.0, 0.0, 2.5] }];
        let series = &[("a", Tone::Good), ("b", Tone::Bad), ("c", Tone::Wait)];
        let chart = Chart { title: "", series, columns };
        let drawn: Vec<_> = chart.blocks().iter().map(|block| (block.y, block.height)).collect();
        assert_eq!(drawn, [(37.5, 62.5), (6.25, 31.25)]);
    }
}
