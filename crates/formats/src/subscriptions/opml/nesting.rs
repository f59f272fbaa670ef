//! Which outlines lie within which, also in a file whose end tags do not add up.

use super::outline::{Outline, Tag};
use crate::xml;

pub(super) struct Nesting<'a> {
    tags: &'a [Tag<'a>],
    /// For each start tag, the index of its end tag.
    ends: Vec<Option<usize>>,
    /// Whether the end tags add up, at least for the folders.
    is_sure: bool,
}

impl<'a> Nesting<'a> {
    pub fn of(tags: &'a [Tag<'a>], max_depth: usize) -> Result<Self, xml::Error> {
        let as_written = Pairing::of(tags, |outline| !outline.closes_itself());
        // A feed that is left open has far more often lost its `/` than its end tag.
        let pairing = if as_written.is_balanced {
            as_written
        } else {
            Pairing::of(tags, |outline| outline.is_folder())
        };
        if pairing.depth > max_depth {
            return Err(xml::Error::TooDeep(max_depth));
        }
        Ok(Self { tags, ends: pairing.ends, is_sure: pairing.is_balanced })
    }

    /// Only if that is sure: an outline that is left open takes the end tag of its folder.
    pub fn has_children(&self, index: usize) -> bool {
        self.is_sure && self.ends[index].is_some_and(|end| end > index + 1)
    }

    /// How many of the tags after `outline`, which is at `index`, lie within it. `None` if the end
    /// tags do not tell.
    pub fn tags_within(&self, outline: &Outline, index: usize) -> Option<usize> {
        let up_to_end_tag = self.ends[index].map_or(0, |end| end - index);
        (self.is_sure || outline.closes_itself()).then_some(up_to_end_tag)
    }

    /// As [`Self::tags_within`], but guessed from the indentation.
    pub fn tags_indented_under(&self, outline: &Outline, index: usize) -> usize {
        let is_indented = |tag: &&Tag| match tag {
            Tag::Start(next) => next.indent > outline.indent,
            Tag::End => true,
            Tag::Stray { .. } => false,
        };
        self.tags[index + 1..].iter().take_while(is_indented).count()
    }
}

struct Pairing {
    ends: Vec<Option<usize>>,
    depth: usize,
    is_balanced: bool,
}

impl Pairing {
    fn of(tags: &[Tag], opens: fn(&Outline) -> bool) -> Self {
        let mut pairing = Self { ends: vec![None; tags.len()], depth: 0, is_balanced: true };
        let mut open = Vec::new();
        for (index, tag) in tags.iter().enumerate() {
            match tag {
                Tag::Start(outline) if opens(outline) => open.push(index),
                Tag::End => match open.pop() {
                    Some(start) => pairing.ends[start] = Some(index),
                    None => pairing.is_balanced = false,
                },
                Tag::Start(_) | Tag::Stray { .. } => {}
            }
            pairing.depth = pairing.depth.max(open.len());
        }
        pairing.is_balanced &= open.is_empty();
        pairing
    }
}
