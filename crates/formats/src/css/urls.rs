//! Finds `url()`, `@import` and `image-set()` among the tokens of CSS.

use cssparser::{ParseError, Parser, Token, match_ignore_ascii_case};
use mannerly_policy::audit::Role;
use memchr::memchr3_iter;

use crate::html::CutShort;
use crate::text::LineCounter;
use crate::{Reference, References};

/// Each level takes room on the stack.
const MAX_NESTING: u8 = 64;

/// Far cheaper than reading tokens. It errs only towards `true`.
pub(crate) fn may_hold_urls(css: &str) -> bool {
    let bytes = css.as_bytes();
    let is_at = |start: usize, word: &[u8]| {
        bytes.get(start..start + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word))
    };
    memchr3_iter(b'(', b'@', b'\\', bytes).any(|at| match bytes[at] {
        b'(' => is_at(at.saturating_sub(3), b"url") || is_at(at.saturating_sub(3), b"set"),
        b'@' => is_at(at, b"@import"),
        // An escape can spell any name.
        _ => true,
    })
}

/// Adds what a stylesheet or a `style` attribute loads. Returns the first place that it left out.
pub(crate) fn find_urls(
    css: &str,
    first_line: u32,
    references: &mut References,
) -> Option<CutShort> {
    let mut parser = Parser::new(css);
    parser.set_nested_block_limit(MAX_NESTING);
    let lines = LineCounter::new(css);
    let mut finder = UrlFinder { lines, first_line, references, cut_short: None };
    finder.read_block(&mut parser, Strings::AreText);
    finder.cut_short
}

#[derive(Clone, Copy, PartialEq)]
enum Strings {
    AreText,
    AreUrls,
}

struct UrlFinder<'a> {
    lines: LineCounter<'a>,
    first_line: u32,
    references: &'a mut References,
    cut_short: Option<CutShort>,
}

impl UrlFinder<'_> {
    fn read_block(&mut self, parser: &mut Parser, strings: Strings) {
        loop {
            let start = start_of_token(parser);
            let Ok(token) = parser.next() else { return };
            match token {
                Token::UnquotedUrl(url) => self.push(url, start),
                Token::QuotedString(url) if strings == Strings::AreUrls => self.push(url, start),
                Token::Function(name) => {
                    let strings = match_ignore_ascii_case! { name,
                        "url" | "image-set" | "-webkit-image-set" => Strings::AreUrls,
                        _ => Strings::AreText,
                    };
                    self.enter_block(parser, strings);
                }
                Token::AtKeyword(name) => {
                    if name.eq_ignore_ascii_case("import") {
                        self.read_import(parser);
                    }
                    self.finish_at_rule(parser);
                }
                Token::CurlyBracketBlock | Token::ParenthesisBlock | Token::SquareBracketBlock => {
                    self.enter_block(parser, Strings::AreText);
                }
                _ => {}
            }
        }
    }

    fn read_import(&mut self, parser: &mut Parser) {
        let start = start_of_token(parser);
        if let Ok(url) = parser.try_parse(Parser::expect_url_or_string) {
            self.push(&url, start);
        }
    }

    /// Nothing loads a URL that stands before the block, as in `@namespace` or `@supports`.
    fn finish_at_rule(&mut self, parser: &mut Parser) {
        loop {
            match parser.next() {
                Ok(Token::CurlyBracketBlock) => return self.enter_block(parser, Strings::AreText),
                Ok(Token::Semicolon) | Err(_) => return,
                Ok(_) => {}
            }
        }
    }

    fn enter_block(&mut self, parser: &mut Parser, strings: Strings) {
        let before = parser.state();
        let entered = parser.parse_nested_block(|parser| {
            self.read_block(parser, strings);
            Ok::<_, ParseError<()>>(())
        });
        if entered.is_err() {
            // The parser then skips the block, and goes on after it.
            parser.reset(&before);
            let line = self.line_at(before.position().byte_index());
            self.cut_short.get_or_insert_with(|| CutShort {
                line,
                why: format!("CSS that is nested more than {MAX_NESTING} deep is not read."),
            });
        }
    }

    fn push(&mut self, url: &str, offset: usize) {
        if let Some(reference) = Reference::new(Role::Asset, url, self.line_at(offset)) {
            self.references.push(reference);
        }
    }

    fn line_at(&mut self, offset: usize) -> u32 {
        self.first_line.saturating_add(self.lines.short_line_at(offset) - 1)
    }
}

fn start_of_token(parser: &mut Parser) -> usize {
    parser.skip_whitespace();
    parser.position().byte_index()
}
