//! Output for people. Everything passes [`printable`], since most of it is other people's text.

use std::fmt::Display;

use console::{Alignment, Term, measure_text_width, pad_str};
use serde::Serialize;
use textwrap::{Options, WordSplitter};

/// One long cell sticks out rather than pushing its whole column across the screen.
const WIDEST_COLUMN: usize = 72;
/// Longer lines of prose are hard to read, however wide the terminal.
const WIDEST_PARAGRAPH: usize = 100;

/// One line that cannot steer a terminal: no control characters, and no change of direction.
pub fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(shown).collect()
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// An object that is printed in lists.
pub trait Row: Serialize {
    /// The CSV columns, as paths into the JSON object: `id`, `schedule.in_words`.
    const FIELDS: &[&str];
    /// The table's columns. The one that can be longest goes last.
    const HEADINGS: &[&str];

    /// One cell for each heading.
    fn cells(&self) -> Vec<String>;
}

/// The description of one object.
#[derive(Default)]
pub struct Text {
    pub(super) written: String,
    /// `None` for a file or a pipe, whose reader may search for whole sentences.
    width: Option<usize>,
}

impl Text {
    pub(super) fn for_stdout() -> Self {
        let columns = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
        Self { written: String::new(), width: columns.map(|all| all.min(WIDEST_PARAGRAPH)) }
    }

    pub fn line(&mut self, line: impl Display) {
        self.written += &printable(&line.to_string());
        self.written.push('\n');
    }

    /// Words after `lead`, which wrap to stand under each other. A URL is never split.
    pub fn paragraph(&mut self, lead: &str, words: impl Display) {
        let indent = " ".repeat(measure_text_width(lead));
        let options = Options::new(self.width.unwrap_or(usize::MAX))
            .initial_indent(lead)
            .subsequent_indent(&indent)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        for line in textwrap::wrap(&printable(&words.to_string()), options) {
            self.line(line);
        }
    }

    /// A line after an empty one.
    pub fn heading(&mut self, heading: impl Display) {
        self.written.push('\n');
        self.line(heading);
    }

    /// Labels and their values, in two columns.
    pub fn fields<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, String)>) {
        let rows = fields.into_iter().map(|(label, value)| vec![label.to_owned(), value]);
        self.written += &Columns::default().align(rows);
    }

    pub fn table<T: Row>(&mut self, rows: &[T]) {
        self.written += &Columns::default().table(rows, true);
    }
}

/// The widths of a table's columns, which only grow from one batch of rows to the next.
#[derive(Default)]
pub(super) struct Columns(Vec<usize>);

impl Columns {
    pub(super) fn table<T: Row>(&mut self, rows: &[T], with_headings: bool) -> String {
        let headings = with_headings.then(|| T::HEADINGS.iter().map(ToString::to_string).collect());
        self.align(headings.into_iter().chain(rows.iter().map(T::cells)))
    }

    fn align(&mut self, rows: impl Iterator<Item = Vec<String>>) -> String {
        let rows: Vec<Vec<String>> =
            rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        for row in &rows {
            self.0.resize(self.0.len().max(row.len()), 0);
            for (width, cell) in self.0.iter_mut().zip(row) {
                *width = measure_text_width(cell).min(WIDEST_COLUMN).max(*width);
            }
        }
        rows.iter().map(|row| self.line(row)).collect()
    }

    fn line(&self, row: &[String]) -> String {
        let cells = row.iter().zip(&self.0);
        let padded: Vec<_> =
            cells.map(|(cell, &width)| pad_str(cell, width, Alignment::Left, None)).collect();
        format!("{}\n", padded.join("  ").trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_do_not_reach_the_terminal() {
        assert_eq!(printable("a\u{1b}[2J\u{9b}b\r\nc\u{202e}é"), "a�[2J�b  c�é");
    }

    #[test]
    fn a_paragraph_wraps_between_words_and_keeps_a_url_whole() {
        let mut text = Text { width: Some(12), ..Text::default() };
        text.paragraph("- ", "Go to https://e.org/a-b and\nlook");
        assert_eq!(text.written, "- Go to\n  https://e.org/a-b\n  and look\n");
    }

    #[test]
    fn columns_line_up_by_their_width_on_screen() {
        let mut text = Text::default();
        text.fields([("日本", "wide".to_owned()), ("a", "narrow".to_owned())]);
        assert_eq!(text.written, "日本  wide\na     narrow\n");
    }
}
