//! Counts the attributes of a tag that the parser is still reading.
//!
//! The parser compares each attribute with all before it, and tells of none until the tag ends.
//! Nor does it tell where the tag began, so every `<` since the tree last grew is followed up.

#[derive(Default)]
pub(super) struct LongTags<'a> {
    /// The last piece with which the tree grew, until it is needed.
    unread: &'a str,
    /// Where each possible tag stands, and its attributes so far. No two stand alike.
    tags: Vec<(InTag, usize)>,
}

/// <https://html.spec.whatwg.org/#tag-open-state>
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InTag {
    Start,
    Name,
    BeforeAttribute,
    Attribute,
    AfterAttribute,
    BeforeValue,
    Unquoted,
    Quoted(u8),
}

impl<'a> LongTags<'a> {
    pub fn read(&mut self, piece: &'a str, tree_grew: bool) {
        if tree_grew {
            self.unread = piece;
            self.tags.clear();
            return;
        }
        for byte in std::mem::take(&mut self.unread).bytes().chain(piece.bytes()) {
            self.tags.retain_mut(|(place, attributes)| {
                let Some(next) = place.after(byte) else { return false };
                *attributes += usize::from(next == InTag::Attribute && *place != next);
                *place = next;
                true
            });
            if byte == b'<' {
                // Of those that stand alike, the one with the most attributes stays.
                self.tags.sort_unstable_by(|one, other| other.cmp(one));
                self.tags.dedup_by_key(|(place, _)| *place);
                self.tags.push((InTag::Start, 0));
            }
        }
    }

    pub fn most_attributes(&self) -> usize {
        self.tags.iter().map(|&(_, attributes)| attributes).max().unwrap_or(0)
    }
}

impl InTag {
    /// `None` if the tag ends here, or turns out to be none.
    fn after(self, byte: u8) -> Option<Self> {
        let is_space = byte.is_ascii_whitespace();
        Some(match (self, byte) {
            (Self::Quoted(quote), _) if byte == quote => Self::BeforeAttribute,
            (Self::Quoted(_), _) | (Self::Start, b'/') => self,
            (Self::Start, _) if byte.is_ascii_alphabetic() => Self::Name,
            (Self::Start, _) | (_, b'>') => return None,
            (Self::BeforeValue, b'"' | b'\'') => Self::Quoted(byte),
            (Self::BeforeValue, _) if is_space => self,
            (Self::BeforeValue | Self::Unquoted, _) if !is_space => Self::Unquoted,
            (Self::Attribute | Self::AfterAttribute, b'=') => Self::BeforeValue,
            (Self::Attribute | Self::AfterAttribute, _) if is_space => Self::AfterAttribute,
            _ if is_space || byte == b'/' => Self::BeforeAttribute,
            (Self::Name, _) => self,
            _ => Self::Attribute,
        })
    }
}
