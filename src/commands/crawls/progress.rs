//! What a running crawl is doing, in one line.

use mannerly_engine::crawl::{CrawlSnapshot, Waiting};
use mannerly_policy::words;

pub fn line(CrawlSnapshot { pages, live }: &CrawlSnapshot) -> String {
    let found = pages.total();
    let mut line = format!("{} of {found} pages, ", found - pages.pending);
    if live.targets_left > 0 {
        line += &format!("{} to check, ", words::count(live.targets_left, "other URL"));
    }
    line +=
        &format!("{} of {} connections, {}/s", live.connections, live.max_connections, live.rate);
    line.extend(live.pace.map(|pace| format!(" (the site accepts {pace})")));
    line.extend(live.waiting.as_ref().map(|wait| format!(", {}", waiting(wait))));
    line
}

pub fn waiting(Waiting { reason, until }: &Waiting) -> String {
    format!("waiting until {until}: {reason}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assets_and_outside_links_show_while_some_are_left() {
        let mut snapshot = CrawlSnapshot::default();
        snapshot.pages.ok = 3;
        assert!(line(&snapshot).starts_with("3 of 3 pages, 0 of 0 connections"));
        snapshot.live.targets_left = 2;
        assert!(line(&snapshot).starts_with("3 of 3 pages, 2 other URLs to check, 0 of 0"));
    }
}
