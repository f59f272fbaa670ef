//! One crawl, with what an auditor wants first: the counts, what is broken, what was not reached.

use mannerly_engine::crawl::{Crawl, CrawlSnapshot, Crawls, Page, PageStatus, Waiting};
use mannerly_policy::words;

use crate::exit::CommandResult;
use crate::output::{Output, Text};

/// The most pages shown under one heading.
const SHOWN: usize = 20;

const SECTIONS: [(&str, [PageStatus; 2]); 2] = [
    ("Broken", [PageStatus::NotFound, PageStatus::Failed]),
    ("Not reached, and may well exist", [PageStatus::RateLimited, PageStatus::Challenged]),
];

pub async fn print(crawls: &Crawls, crawl: &Crawl, out: &mut Output) -> CommandResult {
    let mut shown = Vec::new();
    for (_, statuses) in SECTIONS {
        shown.push(crawls.pages(crawl.id, &statuses, 0, SHOWN).await?.items);
    }
    out.object(crawl, |text| {
        summary(text, crawl);
        for ((heading, statuses), pages) in SECTIONS.into_iter().zip(&shown) {
            section(text, crawl, heading, statuses, pages);
        }
        if !crawl.advice.is_empty() {
            text.heading("Advice");
            for note in &crawl.advice {
                text.line(format_args!("- {note}"));
            }
        }
    })
}

fn summary(text: &mut Text, crawl: &Crawl) {
    text.line(format_args!("Crawl {} of {}: {}", crawl.id, crawl.url, crawl.state));
    text.line(match crawl.live.clone() {
        Some(live) => progress_line(&CrawlSnapshot { pages: crawl.pages, live }),
        None => format!(
            "{} in {:.1} s, with {} and {}",
            words::count(crawl.pages.total(), "page"),
            crawl.seconds,
            words::count(crawl.requests, "request"),
            words::count(crawl.refusals, "refusal"),
        ),
    });
    if let Some(error) = &crawl.error {
        text.line(error);
    }
    text.line("");
    let found = PageStatus::ALL.iter().filter(|&&status| crawl.pages[status] > 0);
    text.fields(found.map(|status| (status.as_ref(), crawl.pages[*status].to_string())));
}

fn section(
    text: &mut Text,
    crawl: &Crawl,
    heading: &str,
    [one, other]: [PageStatus; 2],
    shown: &[Page],
) {
    if shown.is_empty() {
        return;
    }
    text.heading(heading);
    text.table(shown);
    let more = (crawl.pages[one] + crawl.pages[other]).saturating_sub(shown.len() as u64);
    if more > 0 {
        let id = crawl.id;
        text.line(format_args!(
            "and {more} more: mannerly crawls pages {id} --status {one},{other}"
        ));
    }
}

pub fn progress_line(CrawlSnapshot { pages, live }: &CrawlSnapshot) -> String {
    let found = pages.total();
    let mut line = format!(
        "{} of {found} pages, {} of {} connections, {}/s",
        found - pages.pending,
        live.connections,
        live.max_connections,
        live.rate
    );
    line.extend(live.pace.map(|pace| format!(" (the site accepts {pace})")));
    line.extend(live.waiting.as_ref().map(|wait| format!(", {}", waiting(wait))));
    line
}

pub fn waiting(Waiting { reason, until }: &Waiting) -> String {
    format!("waiting until {until}: {reason}")
}
