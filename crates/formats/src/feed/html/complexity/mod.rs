//! Spots HTML whose tree would take far more time or memory to build than a post should.
//!
//! Which elements some HTML makes cannot be told from its tags alone. So the sanitiser's parser
//! reads it in a dry run, which keeps no tree, and ends at the first limit that is passed.

mod long_tags;
mod tally;
#[cfg(test)]
mod tests;

use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, QualName, local_name, ns, parse_fragment};

use long_tags::LongTags;
use tally::Tally;

const MAX_DEPTH: usize = 2048;
const MAX_ATTRIBUTES: usize = 1024;
/// How many times its own length a text may have in tags. The parser repeats every unclosed `<b>`
/// or `<a>` in each later paragraph.
const MAX_GROWTH: usize = 32;
const MAX_STEPS_PER_BYTE: usize = 256;
const MAX_TREE_BYTES: usize = 48 << 20;
const USUAL_TREE_BYTES: usize = 2 << 20;
/// The limits are looked at after each piece.
const PIECE_BYTES: usize = 512;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum TreeSize {
    Usual,
    Large,
    Excessive,
}

impl TreeSize {
    /// `base_bytes` is the length of what its links are relative to.
    pub fn of(html: &str, base_bytes: usize) -> Self {
        let is_small =
            html.len() <= 4096 && memchr::memchr_iter(b'<', html.as_bytes()).count() <= 64;
        if is_small {
            return Self::Usual;
        }
        let tally = Tally::new(base_bytes);
        // The sanitiser parses a post as the inside of this.
        let context = QualName::new(None, ns!(html), local_name!("div"));
        let mut parser = parse_fragment(&tally, ParseOpts::default(), context, Vec::new(), false);
        let mut long_tags = LongTags::default();
        for piece in pieces(html) {
            let before = tally.tree_bytes.get();
            parser.process(piece.into());
            tally.end_piece(piece.matches('>').count());
            long_tags.read(piece, tally.tree_bytes.get() > before);
            if is_excessive(&tally, html.len()) || long_tags.most_attributes() > MAX_ATTRIBUTES {
                return Self::Excessive;
            }
        }
        if tally.tree_bytes.get() <= USUAL_TREE_BYTES { Self::Usual } else { Self::Large }
    }
}

fn is_excessive(tally: &Tally, html_bytes: usize) -> bool {
    tally.open_elements.get() > MAX_DEPTH
        || tally.tag_bytes.get() / MAX_GROWTH > html_bytes
        || tally.steps.get() / MAX_STEPS_PER_BYTE > html_bytes
        || tally.tree_bytes.get() > MAX_TREE_BYTES
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
