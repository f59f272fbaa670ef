//! robots.txt (<https://www.rfc-editor.org/rfc/rfc9309>), with `Crawl-delay` and `Sitemap`.

use std::cmp::Reverse;
use std::time::Duration;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use url::{Position, Url};

use crate::urls::normal_escapes;

pub const PATH: &str = "/robots.txt";

/// How much of a file is read (section 2.5).
const MAX_BYTES: usize = 500 * 1024;
/// Escaped in rules and URLs alike before they are compared (sections 2.2.2 and 2.2.3).
const ESCAPED: &AsciiSet = &(CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'<').add(b'>'))
    .union(CONTROLS.add(b'`').add(b'{').add(b'}').add(b'^').add(b'|').add(b'*').add(b'$'));

/// What one file asks of one bot. The default asks nothing.
#[derive(Debug, Default)]
pub struct Robots {
    /// The most specific first.
    rules: Vec<Rule>,
    pub crawl_delay: Option<Duration>,
    /// As written, so perhaps relative.
    pub sitemaps: Vec<String>,
}

impl Robots {
    pub fn parse(file: &[u8], bot: &str) -> Self {
        let mut for_bot: Option<Self> = None;
        let mut for_anyone = Self::default();
        let mut sitemaps = Vec::new();
        let mut names_bot = false;
        let mut names_anyone = false;
        let mut in_user_agents = false;
        for (key, value) in records(file) {
            let text = String::from_utf8_lossy(value);
            match key.as_slice() {
                b"sitemap" if !text.is_empty() => sitemaps.push(text.into_owned()),
                b"user-agent" => {
                    names_bot = (in_user_agents && names_bot) || names(&text, bot);
                    names_anyone = (in_user_agents && names_anyone) || text == "*";
                    in_user_agents = true;
                    if names_bot {
                        for_bot.get_or_insert_default();
                    }
                }
                // A delay ends the list of names too, or the next bot's rules would be ours.
                b"allow" | b"disallow" | b"crawl-delay" => {
                    in_user_agents = false;
                    match &mut for_bot {
                        Some(group) if names_bot => group.add(&key, value),
                        _ if names_anyone => for_anyone.add(&key, value),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        let mut robots = Self { sitemaps, ..for_bot.unwrap_or(for_anyone) };
        robots.rules.sort_by_key(|rule| Reverse((rule.length, rule.allows)));
        robots
    }

    pub fn allows(&self, url: &Url) -> bool {
        if self.rules.is_empty() || url.path() == PATH {
            return true;
        }
        let target = comparable(url[Position::BeforePath..Position::AfterQuery].as_bytes());
        self.rules.iter().find(|rule| rule.matches(&target)).is_none_or(|rule| rule.allows)
    }

    fn add(&mut self, key: &[u8], value: &[u8]) {
        if key == b"crawl-delay" {
            let seconds = str::from_utf8(value).ok().and_then(|text| text.parse().ok());
            let delay = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            self.crawl_delay = self.crawl_delay.max(delay);
        } else if !value.is_empty() {
            self.rules.push(Rule::new(value, key == b"allow"));
        }
    }
}

/// The `key: value` lines, with the key in lower case.
fn records(file: &[u8]) -> impl Iterator<Item = (Vec<u8>, &[u8])> {
    let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let file = match file.get(..=MAX_BYTES) {
        // Half a rule would match more than the whole.
        Some(start) => &start[..start.iter().rposition(is_line_end).unwrap_or(0)],
        None => file,
    };
    let bom_length = file.iter().zip("\u{feff}".as_bytes()).take_while(|(a, b)| a == b).count();
    file[bom_length..].split(is_line_end).filter_map(|line| {
        let line = line.split(|&byte| byte == b'#').next()?;
        let (key, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
        Some((key.trim_ascii().to_ascii_lowercase(), value[1..].trim_ascii()))
    })
}

/// `Mannerly/1.0` names the bot `mannerly`; `Mannerly-News` does not.
fn names(written: &str, bot: &str) -> bool {
    let token = written.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next();
    [Some(written), token].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(bot))
}

fn comparable(bytes: &[u8]) -> String {
    normal_escapes(&percent_encode(bytes, ESCAPED).to_string())
}

#[derive(Debug)]
struct Rule {
    allows: bool,
    length: usize,
    start: String,
    /// The text after each `*`.
    rest: Vec<String>,
    /// It ended in `$`.
    anchored: bool,
}

impl Rule {
    fn new(pattern: &[u8], allows: bool) -> Self {
        let unanchored = pattern.strip_suffix(b"$");
        let mut parts = unanchored.unwrap_or(pattern).split(|&byte| byte == b'*').map(comparable);
        let start = parts.next().unwrap_or_default();
        let rest: Vec<String> = parts.collect();
        let anchored = unanchored.is_some();
        let after_start: usize = rest.iter().map(|part| 1 + part.len()).sum();
        Self {
            allows,
            length: start.len() + after_start + usize::from(anchored),
            start,
            rest,
            anchored,
        }
    }

    fn matches(&self, target: &str) -> bool {
        let Some(left) = target.strip_prefix(&self.start) else { return false };
        let Some((last, middle)) = self.rest.split_last() else {
            return !self.anchored || left.is_empty();
        };
        // The earliest place for each part leaves the most room for the others.
        let left = middle.iter().try_fold(left, |left, part| Some(left.split_once(part)?.1));
        left.is_some_and(
            |left| if self.anchored { left.ends_with(last) } else { left.contains(last) },
        )
    }
}

#[cfg(test)]
mod tests;
