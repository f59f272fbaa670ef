//! A spreadsheet saved as text, with the feeds' URLs in one of its columns.

use csv::{ReaderBuilder, StringRecord};

use super::SubscriptionList;
use super::plain_text::{ends_like_a_url, is_ignorable, is_url};
use crate::text::LineCounter;

/// The layout is judged by this many rows.
const SAMPLE_ROWS: usize = 100;

pub(super) struct Layout {
    delimiter: u8,
    column: usize,
    /// The rows of titles and headings.
    skipped: usize,
}

impl Layout {
    /// `None` for a plain list, even if its URLs hold commas and semicolons.
    pub fn of(text: &str) -> Option<Self> {
        b"\t;,".iter().find_map(|&delimiter| {
            let rows = rows(text, delimiter).map(|(_, row)| row).filter(|row| !is_comment(row));
            let sample: Vec<_> = rows.take(SAMPLE_ROWS).collect();
            let (headings, data) = sample.split_at(sample.iter().position(has_url)?);
            // A title fills few cells. Any row after the header is data, with or without a URL.
            let is_header =
                |row| filled(row).count() > 1 && filled(row).count() * 2 > data[0].len();
            let header_at = headings.iter().position(is_header);
            let skipped = header_at.map_or(headings.len(), |at| at + 1);
            let header = headings[..skipped].last().filter(|row| row.len() == data[0].len());
            let linked = || data.iter().filter(|row| has_url(row));
            let split = || linked().filter(|row| row.len() > 1);
            let is_table = split().count() * 2 > linked().count()
                && (delimiter == b'\t' || header.is_some() || split().any(has_true_cells));
            is_table.then(|| Self { delimiter, column: best_column(header, data), skipped })
        })
    }

    pub fn read(&self, text: &str) -> SubscriptionList {
        let mut list = SubscriptionList::default();
        let rows = rows(text, self.delimiter).filter(|(_, row)| !is_comment(row));
        for (line, row) in rows.skip(self.skipped) {
            // A row that was typed in by hand may have nothing but its URL.
            let cell =
                if filled(&row).count() == 1 { filled(&row).next() } else { row.get(self.column) };
            list.add_from(line, cell.unwrap_or_default());
        }
        list
    }
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut lines = LineCounter::new(text);
    // A quote that is never closed would swallow every later row.
    let quotes_pair_up = memchr::memchr_iter(b'"', text.as_bytes()).count().is_multiple_of(2);
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .quoting(quotes_pair_up)
        .from_reader(text.as_bytes());
    reader.into_records().flatten().map(move |row| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let blank_lines = text.as_bytes()[start..].iter().take_while(|&&b| b == b'\n').count();
        (lines.line_at(start + blank_lines), row)
    })
}

/// `#1 News,https://…` is a row, and `# News,https://…` is not.
fn is_comment(row: &StringRecord) -> bool {
    let first = row.get(0).unwrap_or_default();
    let is_title = !first.starts_with("# ") && !first.contains("://") && has_url(row);
    row.iter().all(is_ignorable) || (first.starts_with('#') && !is_title)
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().filter(|cell| !cell.is_empty())
}

fn has_url(row: &StringRecord) -> bool {
    row.iter().any(is_url)
}

/// Whether the row is not just one URL, cut at its commas.
fn has_true_cells(row: &StringRecord) -> bool {
    let first = row.get(0).unwrap_or_default();
    // The `;` after these ends an escaped `&`.
    if ["&amp", "&#38", "&#038"].iter().any(|reference| first.ends_with(reference)) {
        return false;
    }
    let is_apart = |cell: &str| {
        let is_word = !first.contains('?') && !ends_like_a_url(cell);
        cell.is_empty() || cell.contains(' ') || cell.starts_with("http") || is_word
    };
    !is_url(first) || row.iter().next_back().is_some_and(is_apart)
}

/// Where a sheet has the sites' addresses too, the heading or the URLs tell which are the feeds.
fn best_column(header: Option<&StringRecord>, data: &[StringRecord]) -> usize {
    let mentions_feeds = |text: &str| {
        let text = text.to_ascii_lowercase();
        usize::from(["feed", "rss", "atom", "xml"].iter().any(|word| text.contains(word)))
    };
    let score = |column: &usize| -> usize {
        let heading = header.and_then(|header| header.get(*column)).map_or(0, mentions_feeds);
        let urls = data.iter().filter_map(|row| row.get(*column)).filter(|cell| is_url(cell));
        urls.map(|url| 1 + 3 * heading + 2 * usize::from(url.contains('/')) + mentions_feeds(url))
            .sum()
    };
    let columns = data.iter().map(StringRecord::len).max().unwrap_or(0);
    (0..columns).rev().max_by_key(score).unwrap_or(0)
}
