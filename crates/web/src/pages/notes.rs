//! The engine's messages on a page. They are written for the command line, and name its flags and
//! commands, where a page has fields and buttons.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_report::text;
use mannerly_report::wording::Sentences;

/// The label of each flag's field in the form that starts a crawl.
const FIELDS: [(&str, &str); 15] = [
    ("--connections", "Connections"),
    ("--exclude", "Exclude"),
    ("--follow-nofollow", "Follow links marked nofollow"),
    ("--host", "More hosts"),
    ("--ignore", "Findings to ignore"),
    ("--ignore-param", "Parameters to ignore"),
    ("--ignore-robots", "Ignore robots.txt"),
    ("--include", "Include only"),
    ("--map", "URLs to check elsewhere"),
    ("--max-depth", "Maximum depth"),
    ("--max-pages", "Maximum pages"),
    ("--max-rate", "Maximum rate"),
    ("--render", "Render the pages"),
    ("--skip", "Checks to leave out"),
    ("--subdomains", "Follow links to subdomains"),
];

/// The button or the page that does what a command does, and the page's path.
const CONTROLS: [(&str, &str, Option<&str>); 7] = [
    ("mannerly crawl URL", "Crawls", Some("/crawls")),
    ("mannerly crawls cancel", "Cancel", None),
    ("mannerly crawls list", "Crawls", Some("/crawls")),
    ("mannerly crawls pages", "the inventory", None),
    ("mannerly crawls resume", "Resume", None),
    ("mannerly feeds list", "Feeds", Some("/feeds")),
    ("mannerly optout", "the opt-outs", Some("/sites#opt-outs")),
];

pub trait NoteWords {
    /// As a sentence, with the names of the pages' own fields and buttons.
    fn on_page(&self) -> PageNote;
    /// Without what only an operator can act on.
    fn in_public(&self) -> PageNote;
}

impl NoteWords for str {
    fn on_page(&self) -> PageNote {
        let (sentence, mut note) = (self.sentence(), PageNote::default());
        let (before, quoted, after) = around_quotes(&sentence);
        note.add_own_words(before);
        note.pieces.push(Piece::Text(quoted.to_owned()));
        note.add_own_words(after);
        note
    }

    fn in_public(&self) -> PageNote {
        let (before, quoted, after) = around_quotes(self);
        // A message is its cause, and then the ways out.
        let mut clauses = after.split("; ");
        let cause = clauses.next();
        let ways_out = clauses.filter(|clause| !is_for_operator(clause));
        let after = cause.into_iter().chain(ways_out).collect::<Vec<_>>().join("; ");
        [before, quoted, &after].concat().on_page()
    }
}

/// Others' text stands in quotes, and may hold quotes itself. It is shown as it is.
fn around_quotes(message: &str) -> (&str, &str, &str) {
    match (message.find('"'), message.rfind('"')) {
        (Some(first), Some(last)) => {
            (&message[..first], &message[first..=last], &message[last + 1..])
        }
        _ => ("", "", message),
    }
}

fn is_for_operator(clause: &str) -> bool {
    [" --", "`", "SSL_CERT_"].iter().any(|mark| clause.contains(mark)) || clause.starts_with("--")
}

#[derive(Default, Template)]
#[template(path = "parts/note.html")]
pub struct PageNote {
    pieces: Vec<Piece>,
    /// It names a flag that no field stands for.
    needs_command_line: bool,
}

impl HtmlSafe for PageNote {}

enum Piece {
    Text(String),
    Code(String),
    Control(&'static str),
    Link(&'static str, &'static str),
}

impl PageNote {
    fn add_own_words(&mut self, words: &str) {
        for (piece, is_code) in text::pieces(words) {
            if is_code { self.add_code(piece) } else { self.add_prose(piece) }
        }
    }

    fn add_code(&mut self, code: &str) {
        self.pieces.push(match CONTROLS.iter().find(|(command, ..)| code.starts_with(command)) {
            Some((_, label, Some(path))) => Piece::Link(label, path),
            Some((_, label, None)) => Piece::Control(label),
            None => Piece::Code(code.to_owned()),
        });
    }

    fn add_prose(&mut self, mut prose: &str) {
        while let Some((before, flag, after)) = split_at_flag(prose) {
            self.pieces.push(Piece::Text(before.to_owned()));
            if let Some((_, label)) = FIELDS.iter().find(|(known, _)| *known == flag) {
                self.pieces.push(Piece::Control(label));
                if before.ends_with('(') && after.starts_with(' ') {
                    self.pieces.push(Piece::Text(":".to_owned()));
                }
            } else {
                self.pieces.push(Piece::Code(flag.to_owned()));
                self.needs_command_line = true;
            }
            prose = after;
            // The quotes are the shell's, and must not be typed into a field.
            if let Some((value, rest)) = after.strip_prefix(" '").and_then(|it| it.split_once('\''))
            {
                self.pieces.extend([Piece::Text(" ".to_owned()), Piece::Code(value.to_owned())]);
                prose = rest;
            }
        }
        self.pieces.push(Piece::Text(prose.to_owned()));
    }
}

fn split_at_flag(prose: &str) -> Option<(&str, &str, &str)> {
    let begins_flag = |&(start, _): &(usize, &str)| {
        (start == 0 || prose[..start].ends_with([' ', '(']))
            && prose[start + 2..].starts_with(|letter: char| letter.is_ascii_lowercase())
    };
    let (before, rest) = prose.split_at(prose.match_indices("--").find(begins_flag)?.0);
    let end = rest.find(|letter: char| !letter.is_ascii_lowercase() && letter != '-');
    let (flag, after) = rest.split_at(end.unwrap_or(rest.len()));
    Some((before, flag, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_commands_become_fields_and_buttons() {
        for (message, shown) in [
            ("go slower (--max-rate 5/s)", "Go slower (<b>Maximum rate</b>: 5/s)."),
            (r#"it is "a --host `b`""#, "It is &#34;a --host `b`&#34;."),
            ("use --exclude '^/a<b/'.", "Use <b>Exclude</b> <code>^/a&#60;b/</code>."),
            ("use `mannerly crawls resume 7`", "Use <b>Resume</b>."),
            ("`url` raises it", "<code>url</code> raises it."),
            ("no page /a--host or -- this", "No page /a--host or -- this."),
            ("use --cookies", "Use <code>--cookies</code>. This needs the command line."),
        ] {
            assert_eq!(message.on_page().to_string(), shown);
        }
    }

    #[test]
    fn each_label_is_one_of_the_form() {
        let form = include_str!("../../templates/parts/crawl_form.html");
        for (_, label) in FIELDS {
            assert!(form.contains(label), "{label}");
        }
    }

    #[test]
    fn the_public_gets_no_advice_for_operators() {
        let message = "it timed out; `header_timeout` under [limits] allows more; try later";
        assert_eq!(message.in_public().to_string(), "It timed out; try later.");
    }
}
