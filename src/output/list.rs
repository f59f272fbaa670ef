use std::io::{self, Write};
use std::marker::PhantomData;

use mannerly_formats::spreadsheet;
use serde::Serialize;

use super::text::Columns;
use super::{Format, Output};

/// An object that is printed in lists.
pub trait Row: Serialize {
    /// The CSV columns, as paths into the JSON object: `id`, `schedule.in_words`.
    const FIELDS: &[&str];
    /// The table's columns. The one that can be longest goes last.
    const HEADINGS: &[&str];

    /// One cell for each heading.
    fn cells(&self) -> Vec<String>;
}

/// A list on its way out. It holds no rows, however many pass through.
pub struct List<'a, T> {
    output: &'a mut Output,
    if_empty: &'a str,
    columns: Columns,
    started: bool,
    row: PhantomData<fn(T)>,
}

impl<'a, T: Row> List<'a, T> {
    pub(super) fn new(output: &'a mut Output, if_empty: &'a str) -> Self {
        Self { output, if_empty, columns: Columns::default(), started: false, row: PhantomData }
    }

    pub fn extend(&mut self, rows: &[T]) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let first = !std::mem::replace(&mut self.started, true);
        if first && self.output.format == Format::Csv {
            self.output.csv_heading(T::FIELDS)?;
        }
        let out = &mut self.output.out;
        match self.output.format {
            Format::Table => {
                let headings = first.then(|| T::HEADINGS.iter().map(ToString::to_string).collect());
                let lines =
                    self.columns.align(headings.into_iter().chain(rows.iter().map(T::cells)));
                out.write_all(lines.as_bytes())
            }
            Format::Json => rows.iter().enumerate().try_for_each(|(index, row)| {
                out.write_all(if first && index == 0 { b"[\n" } else { b",\n" })?;
                Ok(serde_json::to_writer(&mut *out, row)?)
            }),
            Format::Jsonl => rows.iter().try_for_each(|row| {
                serde_json::to_writer(&mut *out, row)?;
                writeln!(out)
            }),
            Format::Csv => spreadsheet::write_rows(out, T::FIELDS, rows),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match (self.output.format, self.started) {
            (Format::Table, false) => writeln!(self.output.out, "{}", self.if_empty)?,
            (Format::Json, false) => writeln!(self.output.out, "[]")?,
            (Format::Json, true) => writeln!(self.output.out, "\n]")?,
            (Format::Csv, false) => self.output.csv_heading(T::FIELDS)?,
            _ => {}
        }
        self.output.out.flush()
    }

    /// Prints a list that is already whole.
    pub fn of(mut self, rows: &[T]) -> io::Result<()> {
        self.extend(rows)?;
        self.finish()
    }
}
