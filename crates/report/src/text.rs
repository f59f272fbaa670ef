//! Others' text, made fit for any format.

/// One line of `most` characters at most, with nothing that steers a terminal, changes the
/// direction of what follows, or is forbidden in XML.
pub fn one_line(text: &str, most: usize) -> String {
    let mut characters = text.chars().map(|character| match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    });
    let mut line: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// The pieces of a note, each with whether it stood in backticks.
pub fn pieces(note: &str) -> impl Iterator<Item = (&str, bool)> {
    note.split('`').zip([false, true].into_iter().cycle())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_no_control_characters_and_shows_where_it_was_cut() {
        assert_eq!(one_line("a\u{1b}[2J\r\nb\u{ffff}\u{202e}é", 20), "a�[2J  b��é");
        assert_eq!([3, 4].map(|most| one_line("éèêë", most)), ["éè…", "éèêë"]);
    }
}
