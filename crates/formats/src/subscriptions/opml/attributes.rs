//! The attributes of one tag: exactly if it is well-formed, and else by looking for their names.

const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// The attribute is there, but any reading of its value would be a guess.
pub(super) struct Unclear;

/// Values are trimmed, and still escaped.
pub(super) enum OutlineAttributes<'a> {
    WellFormed(Vec<(&'a str, &'a str)>),
    Damaged(&'a str),
}

impl<'a> OutlineAttributes<'a> {
    /// Those of the tag that `text` starts with, and the tag's length, if it is well-formed.
    pub fn well_formed(text: &'a str) -> Option<(Self, usize)> {
        let mut pairs = Vec::new();
        let mut rest = text.strip_prefix('<')?.trim_start_matches(in_name);
        loop {
            rest = rest.trim_start();
            if let Some(after) = rest.strip_prefix("/>").or(rest.strip_prefix('>')) {
                return Some((Self::WellFormed(pairs), text.len() - after.len()));
            }
            let (name, quoted) = name_and_rest(rest)?;
            let quote = quoted.chars().next().filter(|c| matches!(c, '"' | '\''))?;
            let (value, after) = quoted[1..].split_once(quote)?;
            pairs.push((name, value.trim()));
            rest = after;
        }
    }

    /// An empty value counts as none: some readers write an empty `xmlUrl` on folders.
    pub fn get(&self, name: &str) -> Result<Option<&'a str>, Unclear> {
        let values: Vec<&str> = match self {
            Self::WellFormed(pairs) => {
                let named = pairs.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
                named.map(|&(_, value)| value).collect()
            }
            Self::Damaged(text) => {
                let values =
                    find_attribute(text, name).take(2).map(|(_, rest)| damaged_value(rest));
                values.collect::<Result<_, _>>()?
            }
        };
        let mut filled = values.into_iter().filter(|value| !value.is_empty());
        let first = filled.next();
        if filled.any(|other| Some(other) != first) { Err(Unclear) } else { Ok(first) }
    }

    /// As [`Self::get`], for words. These often have bare quotes in them, and may be guessed at.
    pub fn words(&self, name: &str) -> Option<&'a str> {
        match self {
            Self::WellFormed(_) => self.get(name).ok().flatten(),
            Self::Damaged(text) => damaged_words(find_attribute(text, name).next()?.1),
        }
    }
}

/// Each place where `name` stands as an attribute's, with the text from its value on.
pub(super) fn find_attribute<'a>(
    text: &'a str,
    name: &str,
) -> impl Iterator<Item = (usize, &'a str)> {
    text.char_indices().filter_map(move |(at, _)| {
        let (word, rest) = text[at..].split_at_checked(name.len())?;
        // After `?` or `&` it is a parameter of some URL.
        if !word.eq_ignore_ascii_case(name)
            || text[..at].ends_with(|c| in_name(c) || matches!(c, '?' | '&' | ';'))
        {
            return None;
        }
        let value = rest.trim_start().strip_prefix('=')?;
        Some((at, value.trim_start()))
    })
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, ':' | '-' | '_' | '.')
}

/// Splits `name = rest`.
fn name_and_rest(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|c| !in_name(c))?);
    if name.is_empty() {
        return None;
    }
    Some((name, rest.trim_start().strip_prefix('=')?.trim_start()))
}

/// Either quote may be missing, or of another kind. Without the closing one, a value ends at the
/// next attribute or with the tag; if neither comes, it may have been cut off.
fn damaged_value(text: &str) -> Result<&str, Unclear> {
    let text = text.strip_prefix(QUOTES).unwrap_or(text);
    for (at, c) in text.char_indices() {
        let value = &text[..at];
        let after = &text[at + c.len_utf8()..];
        if QUOTES.contains(&c) && may_follow_a_value(after) {
            return if value.trim().contains('\n') { Err(Unclear) } else { Ok(value.trim()) };
        }
        if c == '"' || c == '<' {
            break;
        }
        if c == '>' && (after.is_empty() || after.starts_with(char::is_whitespace)) {
            return one_word(value.strip_suffix('/').unwrap_or(value));
        }
        if c.is_whitespace() && name_and_rest(after).is_some() {
            return one_word(value);
        }
    }
    Err(Unclear)
}

/// They run up to the next attribute, or else to the end of the tag.
fn damaged_words(text: &str) -> Option<&str> {
    let text = text.strip_prefix(QUOTES).unwrap_or(text);
    let next_attribute = text.char_indices().find(|&(at, c)| {
        let may_precede = c.is_whitespace() || QUOTES.contains(&c);
        may_precede && name_and_rest(&text[at + c.len_utf8()..]).is_some()
    });
    let value = match next_attribute {
        Some((at, _)) => text[..at].trim_end(),
        None => text.strip_suffix('>')?.trim_end_matches('/').trim_end(),
    };
    Some(value.strip_suffix(QUOTES).unwrap_or(value).trim()).filter(|words| !words.is_empty())
}

fn may_follow_a_value(text: &str) -> bool {
    let after_slash = text.strip_prefix('/').unwrap_or(text);
    after_slash.is_empty()
        || after_slash.starts_with(|c: char| c.is_whitespace() || matches!(c, '>' | '<'))
        || name_and_rest(text).is_some()
}

fn one_word(value: &str) -> Result<&str, Unclear> {
    let value = value.trim();
    if value.contains(char::is_whitespace) { Err(Unclear) } else { Ok(value) }
}
