//! The `_redirects` file of a static site, as Netlify, Cloudflare Pages and GitLab Pages read it:
//! <https://specs.ipfs.tech/http-gateways/web-redirects-file/>

use std::collections::HashMap;

use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::text::{self, WideEncoding};

/// Of the rules with a `*` or a `:name`, which are tried one by one.
const MOST_PATTERNS: usize = 1000;

#[derive(Debug, Default)]
pub struct RedirectsFile {
    /// By path.
    exact: HashMap<String, Rule>,
    patterns: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    line: usize,
    /// Percent-encoded as a URL's path is, and without a last slash.
    from: String,
    to: String,
    /// It holds also where a file exists.
    is_forced: bool,
}

impl RedirectsFile {
    /// Keeps the rules that lead every visitor from a path to a page.
    pub fn parse(bytes: &[u8]) -> Result<Self, WideEncoding> {
        let decoded = text::decode_file(bytes, None, |_| None)?;
        let mut file = Self::default();
        let lines = decoded.text.lines().enumerate();
        for rule in lines.filter_map(|(line, text)| Rule::unconditional(line, text)) {
            if !rule.from.ends_with('*') && !rule.from.contains("/:") {
                file.exact.entry(rule.from.clone()).or_insert(rule);
            } else if file.patterns.len() < MOST_PATTERNS {
                file.patterns.push(rule);
            }
        }
        Ok(file)
    }

    /// Where the first rule that matches leads. A last slash makes no difference.
    pub fn target_of(&self, path: &str, has_file: bool) -> Option<String> {
        let holds = |rule: &&Rule| rule.is_forced || !has_file;
        let exact = self.exact.get(path.trim_end_matches('/')).filter(holds);
        let last_line = exact.map_or(usize::MAX, |rule| rule.line);
        let earlier = self.patterns.iter().take_while(|rule| rule.line < last_line);
        let by_pattern = earlier.filter(holds).find_map(|rule| rule.apply(path));
        by_pattern.or_else(|| Some(exact?.to.clone()))
    }
}

impl Rule {
    fn unconditional(line: usize, text: &str) -> Option<Self> {
        let words = text.split_whitespace().take_while(|word| !word.starts_with('#'));
        let (from, to, status) = match words.collect::<Vec<_>>()[..] {
            [from, to] => (from, to, "301"),
            [from, to, status] => (from, to, status),
            _ => return None,
        };
        let leads_to_page = match status.trim_end_matches('!') {
            "301" | "302" | "303" | "307" | "308" => true,
            // An app that answers every path with one page would hide each dead link.
            "200" => from != "/*",
            _ => false,
        };
        (from.starts_with('/') && leads_to_page).then(|| Self {
            line,
            from: utf8_percent_encode(from.trim_end_matches('/'), CONTROLS).to_string(),
            to: to.to_owned(),
            is_forced: status.ends_with('!'),
        })
    }

    fn apply(&self, path: &str) -> Option<String> {
        let mut values = HashMap::new();
        let mut rest = path;
        for wanted in self.from.split('/') {
            if let Some(prefix) = wanted.strip_suffix('*') {
                values.insert("splat", rest.strip_prefix(prefix)?);
                return Some(filled_in(&self.to, &values));
            }
            let (segment, after) = rest.split_once('/').unwrap_or((rest, ""));
            match wanted.strip_prefix(':') {
                Some(name) if !segment.is_empty() => {
                    values.insert(name, segment);
                }
                _ if wanted == segment => {}
                _ => return None,
            }
            rest = after;
        }
        rest.is_empty().then(|| filled_in(&self.to, &values))
    }
}

fn filled_in(target: &str, values: &HashMap<&str, &str>) -> String {
    let mut pieces = target.split(':');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, after) = piece.split_at(end.unwrap_or(piece.len()));
        match values.get(name) {
            Some(value) if filled.len() <= crate::urls::MAX_LENGTH => filled.extend([value, after]),
            _ => filled.extend([":", piece]),
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_saved_as_utf_16_is_read() {
        let bytes: Vec<_> = "\u{feff}/old /new".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(RedirectsFile::parse(&bytes).unwrap().target_of("/old", false).unwrap(), "/new");
    }

    #[test]
    fn the_first_rule_that_matches_wins() {
        let file = RedirectsFile::parse(
            "\u{feff}/old/ /new # moved\r
             /café /coffee
             # /comment /nowhere
             /blog/* https://example.net:81/posts/:splat 302!
             /blog/late /never
             /:year/:slug/print /:slug.html?year=:year 200
             /country /de 302 Country=de
             /gone /404.html 404
             /* /index.html 200"
                .as_bytes(),
        )
        .unwrap();
        for (path, target) in [
            ("/old", Some("/new")),
            ("/caf%C3%A9", Some("/coffee")),
            ("/blog/a/b/", Some("https://example.net:81/posts/a/b/")),
            ("/blog/late", Some("https://example.net:81/posts/late")),
            ("/2026/tides/print/", Some("/tides.html?year=2026")),
            ("/2026/tides/print/more", None),
            ("/comment", None),
            ("/country", None),
            ("/gone", None),
        ] {
            assert_eq!(file.target_of(path, false).as_deref(), target, "{path}");
        }
        assert_eq!(
            ["/old", "/blog/a"].map(|path| file.target_of(path, true).is_some()),
            [false, true]
        );
    }
}
