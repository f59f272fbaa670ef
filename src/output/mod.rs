//! Results, on standard output, in each of the four formats.

mod list;
mod progress;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::os::fd::AsFd;

use clap::ValueEnum;
use mannerly_formats::spreadsheet;
use serde::Serialize;

pub use list::{List, Row};
pub use progress::ProgressLine;
pub use text::{Text, or_dash, printable};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Jsonl,
    Csv,
}

pub struct Output {
    format: Format,
    out: BufWriter<Stdout>,
}

impl Output {
    pub fn stdout(format: Format) -> Self {
        Self { format, out: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    /// Prints one object. `describe` writes the form that is for people.
    pub fn object(
        &mut self,
        object: &impl Serialize,
        describe: impl FnOnce(&mut Text),
    ) -> io::Result<()> {
        match self.format {
            Format::Table => {
                let mut text = Text::default();
                describe(&mut text);
                write!(self.out, "{text}")?;
            }
            Format::Json => writeln!(self.out, "{}", serde_json::to_string_pretty(object)?)?,
            Format::Jsonl => writeln!(self.out, "{}", serde_json::to_string(object)?)?,
            Format::Csv => {
                let object = serde_json::to_value(object)?;
                let columns = spreadsheet::columns_of(&object);
                self.csv_heading(&columns)?;
                spreadsheet::write_rows(&mut self.out, &columns, &[object])?;
            }
        }
        self.out.flush()
    }

    /// Starts a list that is printed as its rows come. `if_empty` tells a person what to do next.
    pub fn list<'a, T: Row>(&'a mut self, if_empty: &'a str) -> List<'a, T> {
        List::new(self, if_empty)
    }

    /// Prints a document that has a format of its own, such as OPML.
    pub fn verbatim(&mut self, document: &[u8]) -> io::Result<()> {
        self.out.write_all(document)?;
        self.out.flush()
    }

    fn csv_heading(&mut self, columns: &[impl AsRef<str>]) -> io::Result<()> {
        // A saved file needs the mark to open rightly in Excel; a program on a pipe would trip on it.
        let target = File::from(self.out.get_ref().as_fd().try_clone_to_owned()?).metadata()?;
        if target.is_file() && target.len() == 0 {
            self.out.write_all(spreadsheet::BYTE_ORDER_MARK.as_bytes())?;
        }
        spreadsheet::write_heading(&mut self.out, columns)
    }
}
