use std::ops::Range;

use memchr::{memchr, memchr_iter};

/// Turns offsets in a text into line numbers. Each costs as much as its distance from the last.
pub(crate) struct LineCounter<'a> {
    text: &'a [u8],
    has_carriage_returns: bool,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        Self { text, has_carriage_returns: memchr(b'\r', text).is_some(), offset: 0, line: 1 }
    }

    pub(crate) fn line_at(&mut self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        if offset < self.offset {
            self.line -= self.line_ends(offset..self.offset);
        } else {
            self.line += self.line_ends(self.offset..offset);
        }
        self.offset = offset;
        self.line
    }

    /// As [`Self::line_at`], in the width that references keep.
    pub(crate) fn short_line_at(&mut self, offset: usize) -> u32 {
        self.line_at(offset).try_into().unwrap_or(u32::MAX)
    }

    /// A line ends in LF, CRLF or CR.
    fn line_ends(&self, range: Range<usize>) -> usize {
        let passed = &self.text[range.clone()];
        let mut ends = bytecount::count(passed, b'\n');
        if self.has_carriage_returns {
            let is_alone = |at: &usize| self.text.get(range.start + at + 1) != Some(&b'\n');
            ends += memchr_iter(b'\r', passed).filter(is_alone).count();
        }
        ends
    }
}
