//! One URL a line, among comments, bullets and titles.

use mannerly_policy::Note;

use super::SubscriptionList;

const NO_URL: &str = "there is no URL here; write one like https://example.org/feed";
const SEVERAL_URLS: &str = "there is more than one URL here; give each a line";

pub(super) fn read(text: &str) -> SubscriptionList {
    let mut list = SubscriptionList::default();
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !is_ignorable(line)).peekable();
    // A title with nothing under it is more likely a mistyped URL, so it is reported.
    if let Some((number, title)) = lines.next_if(|(_, line)| is_heading(line))
        && lines.peek().is_none()
    {
        list.add_from(number, title);
    }
    for (number, line) in lines {
        list.add_from(number, line);
    }
    list
}

impl SubscriptionList {
    /// Adds the URL that stands somewhere in a line or a cell.
    pub(super) fn add_from(&mut self, number: usize, text: &str) {
        match url_within(text) {
            Ok(url) => self.add(number, url),
            Err(message) => self.reject(number, text, Note::new("bad_url", message)),
        }
    }
}

/// Empty, a comment, or the underline of a title.
pub(super) fn is_ignorable(line: &str) -> bool {
    line.trim_start().starts_with('#')
        || line.trim_start().starts_with("// ")
        || !line.contains(char::is_alphanumeric)
}

fn is_heading(line: &str) -> bool {
    let has_login = line.contains('@') && !line.trim().contains(' ');
    url_within(line) == Err(NO_URL) && !line.trim_start().starts_with("http") && !has_login
}

/// Whether it was meant as a URL. A lone word such as `News` would parse as one, but was not.
pub(super) fn is_url(text: &str) -> bool {
    let text = text.trim().trim_start_matches(|c| "<([{\"'`“‘«\u{feff}".contains(c));
    let host = text.split(['/', '?']).next().unwrap_or_default();
    let is_name = |c: char| c.is_alphanumeric() || "-_.:@[]%".contains(c);
    let has_dot = host.rsplit_once('.').is_some_and(|(_, last)| {
        last.starts_with(char::is_alphabetic) || host.matches('.').count() >= 3
    });
    let has_colon = host.contains(':') && (!host.ends_with(':') || text.len() > host.len());
    let host = host.trim_end_matches(|c| ">)}\"'`”’»,;".contains(c));
    host.chars().all(is_name) && (has_dot || has_colon || host == "localhost")
}

fn url_within(line: &str) -> Result<&str, &'static str> {
    let line = line.split(" #").next().unwrap_or(line).trim();
    let line = line.trim_start_matches(['-', '*', '•']).trim_start();
    if let Some((_, target)) = line.strip_suffix(')').and_then(|link| link.split_once("](")) {
        return Ok(target);
    }
    if !line.contains(char::is_whitespace) {
        return if is_url(line) || line.contains("://") { Ok(line) } else { Err(NO_URL) };
    }
    let mut urls = line.split_whitespace().filter(|word| word.contains("://"));
    match (urls.next(), urls.next()) {
        (Some(_), Some(_)) => Err(SEVERAL_URLS),
        // A space within a path, as in `/my feed.xml`, and not one before a title.
        (Some(url), None) if line.starts_with(url) && ends_like_a_url(line) => Ok(line),
        (Some(url), None) if url.ends_with("://") => Ok(line),
        (Some(url), None) => Ok(url),
        (None, _) => {
            line.split_whitespace().find(|word| is_url(word) && word.contains('/')).ok_or(NO_URL)
        }
    }
}

/// Whether the text after a space or a comma is more likely the rest of a URL than a title.
pub(super) fn ends_like_a_url(text: &str) -> bool {
    let last = text.rsplit(' ').next().unwrap_or(text);
    last.contains(['/', '='])
        || [".xml", ".rss", ".atom", ".json", ".php", ".html"].iter().any(|end| last.ends_with(end))
}
