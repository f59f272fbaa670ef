//! Which outlines lie within which, also in a file whose end tags do not add up.

use super::outline::{Outline, OutlineTag};
use crate::xml;

pub(super) struct Nesting<'a> {
    tags: &'a [OutlineTag<'a>],
    /// For each start tag, the index of its end tag.
    ends: Vec<Option<usize>>,
    /// Whether the end tags add up, at least for the folders.
    is_balanced: bool,
    depth: usize,
}

impl<'a> Nesting<'a> {
    pub fn of(tags: &'a [OutlineTag<'a>], max_depth: usize) -> Result<Self, xml::XmlError> {
        let mut nesting = Self::paired(tags, |outline, _| !outline.closes_itself());
        if !nesting.is_balanced {
            // A feed that is left open has far more often lost its `/` than its end tag, unless
            // the file's writer gives every feed an end tag.
            let feeds_have_end_tags = feeds_have_end_tags(tags);
            nesting = Self::paired(tags, |outline, next| {
                let has_end_tag = feeds_have_end_tags && matches!(next, Some(OutlineTag::End));
                outline.is_folder() || (has_end_tag && !outline.closes_itself())
            });
        }
        if nesting.depth > max_depth {
            return Err(xml::XmlError::TooDeep(max_depth));
        }
        Ok(nesting)
    }

    /// `opens` gets an outline, and the tag after it.
    fn paired(
        tags: &'a [OutlineTag<'a>],
        opens: impl Fn(&Outline, Option<&OutlineTag>) -> bool,
    ) -> Self {
        let mut nesting = Self { tags, ends: vec![None; tags.len()], depth: 0, is_balanced: true };
        let mut open = Vec::new();
        for (index, tag) in tags.iter().enumerate() {
            match tag {
                OutlineTag::Start(outline) if opens(outline, tags.get(index + 1)) => {
                    open.push(index)
                }
                OutlineTag::End => match open.pop() {
                    Some(start) => nesting.ends[start] = Some(index),
                    None => nesting.is_balanced = false,
                },
                OutlineTag::Start(_) | OutlineTag::Stray { .. } => {}
            }
            nesting.depth = nesting.depth.max(open.len());
        }
        nesting.is_balanced &= open.is_empty();
        nesting
    }

    /// The index of the end tag of the outline at `index`.
    pub fn end_of(&self, index: usize) -> Option<usize> {
        self.ends[index]
    }

    /// False if the end tags do not add up, since an unclosed outline takes its folder's end tag.
    pub fn has_children(&self, index: usize) -> bool {
        self.is_balanced && self.ends[index].is_some_and(|end| end > index + 1)
    }

    /// How many of the tags after `outline`, which is at `index`, lie within it. `None` if the end
    /// tags do not tell.
    pub fn tags_within(&self, outline: &Outline, index: usize) -> Option<usize> {
        let up_to_end_tag = self.ends[index].map_or(0, |end| end - index);
        (self.is_balanced || outline.closes_itself()).then_some(up_to_end_tag)
    }

    /// As [`Self::tags_within`], but guessed from the indentation.
    pub fn tags_indented_under(&self, outline: &Outline, index: usize) -> usize {
        let is_indented = |tag: &&OutlineTag| match tag {
            OutlineTag::Start(next) => next.indent > outline.indent,
            OutlineTag::End => true,
            OutlineTag::Stray { .. } => false,
        };
        self.tags[index + 1..].iter().take_while(is_indented).count()
    }
}

fn feeds_have_end_tags(tags: &[OutlineTag]) -> bool {
    let (mut left_open, mut closed) = (0, 0);
    for tag in tags {
        match tag {
            OutlineTag::Start(outline) if outline.closes_itself() => closed += 1,
            OutlineTag::Start(outline) if !outline.is_folder() => left_open += 1,
            _ => {}
        }
    }
    left_open > closed
}
