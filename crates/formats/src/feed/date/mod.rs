//! Dates in the formats that feeds use.
//!
//! Few follow RFC 822 or RFC 3339 to the letter, so this picks out the time of day, the zone, the
//! month's name and the remaining numbers, in whatever order they come. No zone means UTC.

mod names;
#[cfg(test)]
mod tests;

use jiff::civil::Date;
use jiff::tz::Offset;
use mannerly_policy::Time;

use super::ParsedEntry;
use crate::text::excerpt;

const MAX_BYTES: usize = 100;
/// Earlier years stand for "no date", as in `0001-01-01`.
const FIRST_YEAR: i64 = 1000;

impl ParsedEntry {
    /// Parses one of this entry's dates, and remembers it if that fails.
    pub(super) fn read_date(&mut self, text: &str) -> Option<Time> {
        let time = parse(text);
        if time.is_none() && !text.trim().is_empty() {
            self.unreadable_date.get_or_insert_with(|| excerpt(text));
        }
        time
    }
}

pub(super) fn parse(text: &str) -> Option<Time> {
    let text = Some(text.trim()).filter(|text| text.len() <= MAX_BYTES)?.to_lowercase();
    match (text.parse(), text.len()) {
        (Ok(seconds), 9 | 10) => Some(Time::from_unix_seconds(seconds)),
        (Ok(millis), 13) => Some(Time::from_unix_seconds(millis / 1000)),
        _ => DateParts::from_tokens(&tokens(&text))?.time(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DateToken<'a> {
    Digits(&'a str),
    Word(&'a str),
    Punct(char),
}

fn tokens(mut text: &str) -> Vec<DateToken<'_>> {
    let mut tokens = Vec::with_capacity(16);
    while let Some(first) = text.chars().next() {
        let run =
            |within: fn(char) -> bool| &text[..text.find(|c| !within(c)).unwrap_or(text.len())];
        let token = match first {
            '0'..='9' => DateToken::Digits(run(|c| c.is_ascii_digit())),
            _ if first.is_alphabetic() => DateToken::Word(run(char::is_alphabetic)),
            '−' | '–' => DateToken::Punct('-'),
            _ => DateToken::Punct(first),
        };
        text = match token {
            DateToken::Digits(run) | DateToken::Word(run) => &text[run.len()..],
            DateToken::Punct(_) => &text[first.len_utf8()..],
        };
        if !first.is_whitespace() {
            tokens.push(token);
        }
    }
    tokens
}

#[derive(Default)]
struct DateParts<'a> {
    /// The numbers for day, month and year, in the order written.
    numbers: Vec<&'a str>,
    month: Option<i64>,
    /// The numbers were joined with slashes, as in the United States.
    slashes: bool,
    /// Hour, minute and second.
    clock: Option<[i64; 3]>,
    afternoon: Option<bool>,
    /// Minutes east of UTC, in digits and by the zone's name.
    offset: Option<i64>,
    zone: Option<i64>,
}

impl<'a> DateParts<'a> {
    fn from_tokens(mut tokens: &[DateToken<'a>]) -> Option<Self> {
        let mut parts = Self::default();
        while !tokens.is_empty() {
            tokens = parts.take(tokens)?;
        }
        Some(parts)
    }

    /// Reads the next part, and returns the tokens after it.
    fn take<'t>(&mut self, tokens: &'t [DateToken<'a>]) -> Option<&'t [DateToken<'a>]> {
        use DateToken::{Digits, Punct, Word};
        let has_clock = self.clock.is_some();
        let may_be_offset = (has_clock && !self.numbers.is_empty()) || self.numbers.len() == 3;
        Some(match tokens {
            [Digits(hour), Punct(':'), Digits(minute), rest @ ..] if !has_clock => {
                let (second, rest) = match rest {
                    [Punct(':'), Digits(second), Punct('.' | ',' | ':'), Digits(_), rest @ ..]
                    | [Punct(':'), Digits(second), rest @ ..] => (*second, rest),
                    _ => ("0", rest),
                };
                self.clock = Some([number(hour)?, number(minute)?, number(second)?]);
                rest
            }
            // A dash between the date and the time is no sign.
            [Punct('-'), rest @ ..] if !has_clock && rest.get(1) == Some(&Punct(':')) => rest,
            [Punct(sign @ ('+' | '-')), Digits(digits), rest @ ..] if may_be_offset => {
                let (minutes, rest) = match (digits.len(), rest) {
                    (_, [Punct(':'), Digits(minutes), rest @ ..]) => {
                        (number(digits)? * 60 + number(minutes)?, rest)
                    }
                    (1 | 2, _) => (number(digits)? * 60, rest),
                    _ => (number(digits)? / 100 * 60 + number(digits)? % 100, rest),
                };
                self.offset.get_or_insert(if *sign == '-' { -minutes } else { minutes });
                rest
            }
            [Word(half @ ("a" | "p")), Punct('.'), Word("m"), rest @ ..] => {
                self.afternoon = Some(*half == "p");
                rest
            }
            [first, rest @ ..] => {
                match *first {
                    Digits(digits) => self.take_digits(digits)?,
                    Word(word) => self.take_word(word),
                    Punct(punct) => self.slashes |= punct == '/' && self.numbers.len() == 1,
                }
                rest
            }
            [] => tokens,
        })
    }

    /// Also `20260303` and `091500`.
    fn take_digits(&mut self, digits: &'a str) -> Option<()> {
        match (self.numbers.len(), digits.len()) {
            (0, 8) => self.numbers.extend([&digits[..4], &digits[4..6], &digits[6..]]),
            (0, 12 | 14) => {
                self.take_digits(&digits[..8])?;
                self.take_digits(&digits[8..])?;
            }
            (3, 4 | 6) if self.clock.is_none() => {
                let second = number(&digits[4..]).unwrap_or(0);
                self.clock = Some([number(&digits[..2])?, number(&digits[2..4])?, second]);
            }
            _ => self.numbers.push(digits),
        }
        Some(())
    }

    fn take_word(&mut self, word: &str) {
        match word {
            "am" | "오전" | "上午" => self.afternoon = Some(false),
            "pm" | "오후" | "下午" => self.afternoon = Some(true),
            _ => match names::zone(word) {
                Some(zone) => self.zone = self.zone.or(Some(zone)),
                // The last name wins, since `mar` is Tuesday in several languages.
                None if self.numbers.len() < 2 => self.month = names::month(word).or(self.month),
                None => {}
            },
        }
    }

    fn date(&self) -> Option<Date> {
        let is_year = |digits: &str| digits.len() == 4;
        let (year, month, day) = match (self.month, &*self.numbers) {
            (Some(month), &[year, day, ..]) if is_year(year) => (year, month, day),
            (Some(month), &[day, year, ..]) => (year, month, day),
            (Some(month), &[year]) if is_year(year) => (year, month, "1"),
            (None, &[year, month, day, ..]) if is_year(year) => (year, number(month)?, day),
            (None, &[year, month]) if is_year(year) => (year, number(month)?, "1"),
            (None, &[year]) if is_year(year) => (year, 1, "1"),
            (None, &[first, second, year, ..]) => match (number(first)?, number(second)?) {
                (month @ ..=12, day) if self.slashes || day > 12 => (year, month, second),
                (_, month) => (year, month, first),
            },
            _ => return None,
        };
        // https://www.rfc-editor.org/rfc/rfc5322#section-4.3
        let year = match (number(year)?, year.len()) {
            (short @ ..50, 2) => 2000 + short,
            (short, 2) => 1900 + short,
            (year @ FIRST_YEAR.., _) => year,
            _ => return None,
        };
        Date::new(year.try_into().ok()?, month.try_into().ok()?, day.parse().ok()?).ok()
    }

    fn time(&self) -> Option<Time> {
        let [hour @ ..=24, minute @ ..60, second @ ..=60] = self.clock.unwrap_or_default() else {
            return None;
        };
        let hour = match self.afternoon {
            Some(afternoon) if hour <= 12 => hour % 12 + 12 * i64::from(afternoon),
            _ => hour,
        };
        let offset = self.offset.or(self.zone).unwrap_or(0);
        if offset.abs() >= 24 * 60 {
            return None;
        }
        let midnight = Offset::UTC.to_timestamp(self.date()?.into()).ok()?.as_second();
        Some(Time::from_unix_seconds(midnight + (hour * 60 + minute - offset) * 60 + second))
    }
}

fn number(digits: &str) -> Option<i64> {
    digits.parse::<u16>().ok().map(i64::from)
}
