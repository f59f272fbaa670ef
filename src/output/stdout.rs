use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::os::fd::AsFd;

use clap::ValueEnum;
use mannerly_formats::spreadsheet;
use serde::Serialize;

use super::text::{Columns, Row, Text};
use crate::exit::{CommandResult, ExitStatus};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    Table,
    Json,
    Jsonl,
    Csv,
}

/// Most commands end by printing, so the methods return a command's result.
pub struct Output {
    format: OutputFormat,
    out: BufWriter<Stdout>,
}

impl Output {
    pub fn stdout(format: OutputFormat) -> Self {
        Self { format, out: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    pub fn is_for_people(&self) -> bool {
        self.format == OutputFormat::Table
    }

    /// Prints one object. `describe` writes the form that is for people.
    pub fn object(
        &mut self,
        object: &impl Serialize,
        describe: impl FnOnce(&mut Text),
    ) -> CommandResult {
        self.write_object(object, describe)?;
        self.flush()
    }

    /// Prints one object, which for people is a single line.
    pub fn line(&mut self, object: &impl Serialize, line: impl Display) -> CommandResult {
        self.object(object, |text| text.line(line))
    }

    /// Prints a list page by page, so that it is never whole in memory. `next_page` gets the last
    /// row so far, and ends the list with an empty page. `if_empty` tells a person what to do next.
    pub async fn list<T: Row>(
        &mut self,
        if_empty: &str,
        mut next_page: impl AsyncFnMut(Option<&T>) -> mannerly_engine::Result<Vec<T>>,
    ) -> CommandResult {
        let mut rows = next_page(None).await?;
        if rows.is_empty() {
            match self.format {
                OutputFormat::Table => writeln!(self.out, "{if_empty}")?,
                OutputFormat::Json => writeln!(self.out, "[]")?,
                OutputFormat::Jsonl => {}
                OutputFormat::Csv => self.write_csv_heading(T::FIELDS)?,
            }
            return self.flush();
        }
        let mut columns = Columns::default();
        let mut is_first = true;
        while !rows.is_empty() {
            self.write_rows(&rows, &mut columns, is_first)?;
            is_first = false;
            rows = next_page(rows.last()).await?;
        }
        if self.format == OutputFormat::Json {
            writeln!(self.out, "\n]")?;
        }
        self.flush()
    }

    pub async fn whole_list<T: Row>(&mut self, if_empty: &str, mut rows: Vec<T>) -> CommandResult {
        self.list(if_empty, async |_| Ok(std::mem::take(&mut rows))).await
    }

    /// Prints a document that has a format of its own, such as OPML.
    pub fn verbatim(&mut self, document: &[u8]) -> CommandResult {
        self.out.write_all(document)?;
        self.flush()
    }

    fn flush(&mut self) -> CommandResult {
        self.out.flush()?;
        Ok(ExitStatus::Done)
    }

    fn write_object(
        &mut self,
        object: &impl Serialize,
        describe: impl FnOnce(&mut Text),
    ) -> io::Result<()> {
        match self.format {
            OutputFormat::Table => {
                let mut text = Text::for_stdout();
                describe(&mut text);
                write!(self.out, "{}", text.written)
            }
            OutputFormat::Json => writeln!(self.out, "{}", serde_json::to_string_pretty(object)?),
            OutputFormat::Jsonl => writeln!(self.out, "{}", serde_json::to_string(object)?),
            OutputFormat::Csv => {
                let object = serde_json::to_value(object)?;
                let columns = spreadsheet::columns_of(&object);
                self.write_csv_heading(&columns)?;
                spreadsheet::write_rows(&mut self.out, &columns, &[object])
            }
        }
    }

    fn write_rows<T: Row>(
        &mut self,
        rows: &[T],
        columns: &mut Columns,
        is_first: bool,
    ) -> io::Result<()> {
        match self.format {
            OutputFormat::Table => write!(self.out, "{}", columns.table(rows, is_first))?,
            OutputFormat::Json => {
                for (index, row) in rows.iter().enumerate() {
                    self.out.write_all(if is_first && index == 0 { b"[\n" } else { b",\n" })?;
                    serde_json::to_writer(&mut self.out, row)?;
                }
            }
            OutputFormat::Jsonl => {
                for row in rows {
                    serde_json::to_writer(&mut self.out, row)?;
                    writeln!(self.out)?;
                }
            }
            OutputFormat::Csv => {
                if is_first {
                    self.write_csv_heading(T::FIELDS)?;
                }
                spreadsheet::write_rows(&mut self.out, T::FIELDS, rows)?;
            }
        }
        Ok(())
    }

    fn write_csv_heading(&mut self, columns: &[impl AsRef<str>]) -> io::Result<()> {
        // Excel needs a byte order mark in a saved file; a program on a pipe would trip on it.
        let target = File::from(self.out.get_ref().as_fd().try_clone_to_owned()?).metadata()?;
        if target.is_file() && target.len() == 0 {
            self.out.write_all(spreadsheet::BYTE_ORDER_MARK.as_bytes())?;
        }
        spreadsheet::write_heading(&mut self.out, columns)
    }
}
