//! The `_redirects` file of a static site, as Netlify, Cloudflare Pages and GitLab Pages read it:
//! <https://specs.ipfs.tech/http-gateways/web-redirects-file/>

use std::collections::HashMap;

/// Of the rules with a `*` or a `:name`, which are tried one by one.
const MOST_PATTERNS: usize = 1000;

#[derive(Debug, Default)]
pub struct RedirectsFile {
    /// By path, each with its line.
    exact: HashMap<String, (usize, String)>,
    patterns: Vec<Pattern>,
}

#[derive(Debug)]
struct Pattern {
    line: usize,
    from: String,
    to: String,
}

impl RedirectsFile {
    /// Keeps the rules that lead every visitor from a path to a page.
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        for (line, rule) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let Some((from, to)) = unconditional(rule) else { continue };
            let (from, to) = (from.trim_end_matches('/').to_owned(), to.to_owned());
            if !from.ends_with('*') && !from.contains("/:") {
                file.exact.entry(from).or_insert((line, to));
            } else if file.patterns.len() < MOST_PATTERNS {
                file.patterns.push(Pattern { line, from, to });
            }
        }
        file
    }

    /// Where the first rule that matches leads. A last slash makes no difference.
    pub fn target_of(&self, path: &str) -> Option<String> {
        let exact = self.exact.get(path.trim_end_matches('/'));
        let last_line = exact.map_or(usize::MAX, |&(line, _)| line);
        let mut earlier = self.patterns.iter().take_while(|pattern| pattern.line < last_line);
        earlier.find_map(|pattern| pattern.apply(path)).or_else(|| Some(exact?.1.clone()))
    }
}

fn unconditional(rule: &str) -> Option<(&str, &str)> {
    let words: Vec<_> = rule.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    let (from, to, status) = match words[..] {
        [from, to] => (from, to, "301"),
        [from, to, status] => (from, to, status.trim_end_matches('!')),
        _ => return None,
    };
    // An app that answers every path with one page would hide each dead link.
    let is_rewrite = status == "200" && from != "/*";
    let is_redirect = matches!(status, "301" | "302" | "303" | "307" | "308");
    (from.starts_with('/') && (is_redirect || is_rewrite)).then_some((from, to))
}

impl Pattern {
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
    fn the_first_rule_that_matches_wins() {
        let file = RedirectsFile::parse(
            "\u{feff}/old/ /new # moved\r
             # /comment /nowhere
             /blog/* https://example.net:81/posts/:splat 302!
             /blog/late /never
             /:year/:slug/print /:slug.html?year=:year 200
             /country /de 302 Country=de
             /gone /404.html 404
             /* /index.html 200",
        );
        for (path, target) in [
            ("/old", Some("/new")),
            ("/blog/a/b/", Some("https://example.net:81/posts/a/b/")),
            ("/blog/late", Some("https://example.net:81/posts/late")),
            ("/2026/tides/print/", Some("/tides.html?year=2026")),
            ("/2026/tides/print/more", None),
            ("/comment", None),
            ("/country", None),
            ("/gone", None),
        ] {
            assert_eq!(file.target_of(path).as_deref(), target, "{path}");
        }
    }
}
