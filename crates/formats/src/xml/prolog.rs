//! What a document declares before its root: its encoding, and entities of its own
//! (<https://www.w3.org/TR/xml/#sec-entity-decl>).

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::references::{predefined, references};
use super::{Lexer, XmlError, XmlToken, is_among, split_prefix};
use crate::text::{encoding_named, excerpt};

/// Entities may add as many bytes as the document has, or this many to a small one.
const MIN_BUDGET: usize = 256 * 1024;
const MAX_NESTING: usize = 16;
/// HTML has some 2,000 entities, which a few documents declare in full.
const MAX_ENTITIES: usize = 10_000;

/// The encoding in the `<?xml …?>` before the root. A server's warnings may stand before that too.
pub(crate) fn declared_encoding(text: &str, roots: &[&str]) -> Option<&'static Encoding> {
    for (token, _) in Lexer::new(text) {
        match token {
            XmlToken::Start { name, .. } if is_among(roots, split_prefix(name).1) => break,
            XmlToken::CommentOrDeclaration(markup) => {
                let target = markup.split_ascii_whitespace().next().unwrap_or_default();
                if target.eq_ignore_ascii_case("<?xml")
                    && let Some(encoding) = encoding_named("encoding", markup)
                {
                    return Some(encoding);
                }
            }
            _ => {}
        }
    }
    None
}

/// The text with its own entities written out, or `None` if it declares none.
pub(crate) fn expand_entities(text: &str) -> Result<Option<String>, XmlError> {
    expand_entities_within(text, usize::MAX)
}

/// As [`expand_entities`], for a text that must not grow past `max_bytes`.
pub(super) fn expand_entities_within(
    text: &str,
    max_bytes: usize,
) -> Result<Option<String>, XmlError> {
    let entities: HashMap<_, _> = Lexer::new(text)
        .take_while(|(token, _)| !matches!(token, XmlToken::Start { .. }))
        .filter_map(|(token, _)| declaration(token))
        .take(MAX_ENTITIES)
        .collect();
    if entities.is_empty() {
        return Ok(None);
    }
    let budget = text.len().max(MIN_BUDGET);
    let spare = max_bytes.checked_sub(text.len()).ok_or(XmlError::TooLong)?;
    let output = String::with_capacity(text.len() + budget.min(spare));
    let mut expansion = Expansion { entities, budget, spare, output };
    for (token, span) in Lexer::new(text) {
        match token {
            XmlToken::CData(_) | XmlToken::CommentOrDeclaration(_) => {
                expansion.output.push_str(&text[span])
            }
            _ => expansion.write(&text[span], 0)?,
        }
    }
    expansion.output.shrink_to_fit();
    Ok(Some(expansion.output))
}

#[derive(Clone, Copy)]
enum Entity<'a> {
    Internal(&'a str),
    External,
}

fn declaration(token: XmlToken<'_>) -> Option<(&str, Entity<'_>)> {
    let XmlToken::CommentOrDeclaration(markup) = token else { return None };
    let (name, rest) =
        markup.strip_prefix("<!ENTITY")?.trim_start().split_once(char::is_whitespace)?;
    if name == "%" || predefined(name).is_some() {
        return None;
    }
    let entity = match rest.trim_start().split_at_checked(1)? {
        (quote @ ("\"" | "'"), value) => Entity::Internal(value.split_once(quote)?.0),
        _ => Entity::External,
    };
    Some((name, entity))
}

struct Expansion<'a> {
    entities: HashMap<&'a str, Entity<'a>>,
    /// The bytes that entities may still add, by their own limit and by that of memory.
    budget: usize,
    spare: usize,
    output: String,
}

impl Expansion<'_> {
    fn write(&mut self, raw: &str, nesting: usize) -> Result<(), XmlError> {
        let mut copied = 0;
        for (at, name) in references(raw) {
            let value = match self.entities.get(name) {
                None => continue,
                Some(Entity::External) => return Err(XmlError::ExternalEntity(excerpt(name))),
                Some(&Entity::Internal(value)) => value,
            };
            if nesting == MAX_NESTING || value.len() > self.budget {
                return Err(XmlError::EntityExpansion);
            }
            self.budget -= value.len();
            self.spare = self.spare.checked_sub(value.len()).ok_or(XmlError::TooLong)?;
            self.output.push_str(&raw[copied..at]);
            self.write(value, nesting + 1)?;
            copied = at + name.len() + "&;".len();
        }
        self.output.push_str(&raw[copied..]);
        Ok(())
    }
}
