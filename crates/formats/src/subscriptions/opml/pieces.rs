//! Cuts a file at the few tags that give OPML its shape, whatever quotes are open there.

use memchr::memchr_iter;

/// How comments and character data open and close.
const SKIPPED_SECTIONS: [(&str, &str); 2] = [("<!--", "-->"), ("<![CDATA[", "]]>")];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum PieceKind {
    Root,
    RootEnd,
    Outline,
    OutlineEnd,
    /// A comment that is never closed, up to the end of its line.
    OpenComment,
    /// The start of the file, the end of the body, or what follows a comment.
    Other,
}

/// A tag, and all that follows it up to the next piece. Comments are in no piece.
pub(super) struct Piece<'a> {
    pub kind: PieceKind,
    pub offset: usize,
    pub text: &'a str,
}

pub(super) fn split(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut current = Piece { kind: PieceKind::Other, offset: 0, text };
    for at in memchr_iter(b'<', text.as_bytes()) {
        if at < current.offset {
            continue;
        }
        let before = &text[current.offset..at];
        let rest = &text[at..];
        if let Some(kind) = kind_of_tag(before, rest) {
            pieces.push(Piece { text: before, ..current });
            current = Piece { kind, offset: at, text: rest };
        } else if let Some(&(open, close)) =
            SKIPPED_SECTIONS.iter().find(|(open, _)| rest.starts_with(open))
            && !ends_within_a_tag(before)
        {
            pieces.push(Piece { text: before, ..current });
            let length = closed_length(rest, open, close).unwrap_or_else(|| {
                let line = rest.lines().next().unwrap_or(rest);
                pieces.push(Piece { kind: PieceKind::OpenComment, offset: at, text: line });
                line.len()
            });
            current = Piece { kind: PieceKind::Other, offset: at + length, text: &rest[length..] };
        }
    }
    pieces.push(current);
    pieces
}

fn kind_of_tag(before: &str, tag: &str) -> Option<PieceKind> {
    let is_end = tag.starts_with("</");
    let tag = if is_end { &tag[2..] } else { &tag[1..] };
    let after = tag.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == ':');
    let name = tag[..tag.len() - after.len()].rsplit(':').next()?;
    if !after.is_empty() && !after.starts_with(|c: char| c.is_whitespace() || "/>".contains(c)) {
        return None;
    }
    // A title may speak of "the <outline> element".
    if !is_end && after.starts_with('>') && ends_within_a_tag(before) {
        return None;
    }
    let is = |known: &str| name.eq_ignore_ascii_case(known);
    if is("outline") {
        Some(if is_end { PieceKind::OutlineEnd } else { PieceKind::Outline })
    } else if is("opml") {
        Some(if is_end { PieceKind::RootEnd } else { PieceKind::Root })
    } else if is("body") && is_end {
        Some(PieceKind::Other)
    } else {
        None
    }
}

fn ends_within_a_tag(text: &str) -> bool {
    text.rfind(['<', '>', '\n', '=']).is_some_and(|at| text[at..].starts_with('='))
}

/// `None` if another opens first: the end of that one is not the end of this.
fn closed_length(text: &str, open: &str, close: &str) -> Option<usize> {
    let inside = text[open.len()..].split(open).next()?;
    Some(open.len() + inside.find(close)? + close.len())
}
