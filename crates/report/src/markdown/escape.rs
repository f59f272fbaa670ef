//! Others' text in Markdown.
//!
//! It goes into code spans. A backslash is not enough: GitHub finds mentions, issue numbers, emoji
//! and addresses after it has parsed the Markdown, everywhere but in code.

use crate::text::{one_line, pieces};

const LONGEST_SPAN: usize = 200;
const LONGEST_PROSE: usize = 1000;

/// Not for a table, where a `|` ends the cell even in a code span.
pub fn code(text: &str) -> String {
    let mut text = one_line(text, LONGEST_SPAN);
    // CI runners obey `##[…]` and `##vso[…]` anywhere in a line of their log.
    while text.contains("##") && text.contains('[') {
        text = text.replace("##", "# #");
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A sentence of ours that may quote others. Only its ordinary words stay outside code spans.
pub fn prose(text: &str) -> String {
    let line = one_line(text, LONGEST_PROSE);
    Vec::from_iter(line.split_whitespace().map(word)).join(" ")
}

/// The same for a note, whose commands stand in backticks.
pub fn note(text: &str) -> String {
    let mut written = String::new();
    for (piece, is_command) in pieces(&one_line(text, LONGEST_PROSE)) {
        let escaped = if is_command { code(piece) } else { prose(piece) };
        let is_punctuation = !is_command && piece.starts_with(['.', ',', ';', ':', ')']);
        // Two spans that touch would be read as one.
        if !written.is_empty() && (!is_punctuation || escaped.starts_with('`')) {
            written.push(' ');
        }
        written += &escaped;
    }
    written.trim_end().to_owned()
}

fn word(word: &str) -> String {
    let body = word.trim_end_matches(['.', ',', ';', ':', '?', '!', ')', '"']);
    let core = body.trim_start_matches(['(', '"']);
    let is_number = core.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','));
    let is_ordinary = core.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '-'));
    if is_number || (is_ordinary && !core.starts_with('-')) {
        return word.to_owned();
    }
    format!("{}{}{}", &body[..body.len() - core.len()], code(core), &word[body.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_its_code_span() {
        assert_eq!(code("a\nb"), "`a b`");
        assert_eq!(code("`a`` [b](c)"), "``` `a`` [b](c) ```");
        assert_eq!(code("###[error] /a##b"), "`# # #[error] /a# #b`");
        assert_eq!(code("/a##b"), "`/a##b`");
    }

    #[test]
    fn only_ordinary_words_stay_prose() {
        let text = "It's 404 (see www.example.org), \"@all\" #1 GH-2 :tada: <b> *x*.";
        let escaped =
            "It's 404 (see `www.example.org`), \"`@all`\" `#1` `GH-2` `:tada`: `<b>` `*x*`.";
        assert_eq!(prose(text), escaped);
        assert_eq!(note("Run `a --b`, or <i>`c`,<u>"), "Run `a --b`, or `<i>` `c` `,<u>`");
    }
}
