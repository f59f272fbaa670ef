//! One crawl, with what an auditor wants first: what to fix, then the figures, then the advice.

use std::fmt::Display;

use mannerly_engine::crawl::{
    BaselineComparison, Coverage, Crawl, CrawlSnapshot, Crawls, PageStatus,
};
use mannerly_policy::words;
use mannerly_report::names::subject;
use serde::Serialize;

use super::findings::why_unreviewed;
use super::{against_baseline, progress, to_fix};
use crate::exit::CommandResult;
use crate::output::{Output, Text};

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    crawl: &'a Crawl,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'a BaselineComparison>,
}

/// Where a person reads why a crawl failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ErrorPlace {
    InSummary,
    /// The command fails with it, right after the summary.
    OnStandardError,
}

/// With a baseline, only the new findings are shown, and the known ones are counted.
pub async fn print(
    crawls: &Crawls,
    crawl: &Crawl,
    baseline: Option<&BaselineComparison>,
    error_place: ErrorPlace,
    out: &mut Output,
) -> CommandResult {
    let sections = match baseline {
        Some(comparison) => to_fix::sections_of_new(&comparison.new_findings),
        None => to_fix::sections(crawls, crawl).await?,
    };
    out.object(&Printed { crawl, baseline }, |text| {
        state(text, crawl, error_place);
        outcome(text, crawl, baseline);
        for section in &sections {
            section.write(text);
        }
        if let Some(comparison) = baseline {
            against_baseline::missing(text, comparison);
        }
        text.line("");
        text.fields(figures(crawl, baseline.is_some()));
        if !crawl.advice.is_empty() {
            text.heading("Advice");
            for note in &crawl.advice {
                text.paragraph("- ", note);
            }
        }
    })
}

fn state(text: &mut Text, crawl: &Crawl, error_place: ErrorPlace) {
    let gap = if crawl.incomplete { ", incomplete" } else { "" };
    let audited = subject(crawl);
    text.line(format_args!("Crawl {} of {audited}: {}{gap}", crawl.id, crawl.state));
    if let Some(live) = crawl.live.clone() {
        text.paragraph("", progress::line(&CrawlSnapshot { pages: crawl.pages, live }));
    }
    if let Some(error) = &crawl.error
        && error_place == ErrorPlace::InSummary
    {
        text.paragraph("", error);
    }
}

fn outcome(text: &mut Text, crawl: &Crawl, baseline: Option<&BaselineComparison>) {
    if let Some(why) = why_unreviewed(crawl) {
        text.paragraph("", why);
        if PageStatus::FAILED_DOWNLOADS.iter().any(|&status| crawl.pages[status] > 0) {
            let id = crawl.id;
            text.line(format_args!("Its failed downloads: mannerly crawls pages {id} --failed"));
        }
    } else if let Some(comparison) = baseline {
        against_baseline::headline(text, comparison);
    } else if crawl.findings.error + crawl.findings.warning > 0 {
        text.line(format_args!("To fix: {}.", to_fix::errors_and_warnings(&crawl.findings)));
    } else if crawl.score.is_some() && crawl.error.is_none() {
        text.line("Nothing to fix in what was checked.");
    }
}

fn figures(crawl: &Crawl, has_baseline: bool) -> Vec<(&'static str, String)> {
    let Coverage { checked, unchecked, left_out } = &crawl.coverage;
    let mut figures = Vec::new();
    if let Some(score) = crawl.score {
        figures.push(("Score", format!("{score:.1}% of the tested pages have no error")));
    }
    figures.push(("Checked", words::count(*checked, "URL")));
    if !unchecked.is_empty() {
        let reasons = unchecked.iter().map(|(reason, urls)| format!("{urls} {reason}"));
        figures.push(("Not checked", with_commas(reasons)));
    }
    if !left_out.is_empty() {
        figures.push(("Left out", with_commas(left_out)));
    }
    // Beside a baseline, "new" and "mended" would have two meanings.
    if !has_baseline {
        figures.extend(changes(crawl).map(|changes| ("Changes", changes)));
    }
    if crawl.pages.total() > 0 {
        let found = PageStatus::ALL.iter().filter(|&&status| crawl.pages[status] > 0);
        let counts = found.map(|&status| format!("{} {status}", crawl.pages[status]));
        figures.push(("Pages", with_commas(counts)));
    }
    let Crawl { requests, seconds, refusals, .. } = *crawl;
    if crawl.folder.is_some() && requests == 0 {
        figures.push(("Time", format!("{seconds:.1} s")));
    } else {
        let refusals = words::count(refusals, "refusal");
        figures.push(("Requests", format!("{requests} in {seconds:.1} s, with {refusals}")));
    }
    figures
}

fn changes(crawl: &Crawl) -> Option<String> {
    let previous = crawl.previous.filter(|_| crawl.error.is_none())?;
    let Crawl { id, new_findings: new, mended_findings: mended, .. } = *crawl;
    Some(match new + mended {
        0 => format!("no finding is new or mended since crawl {previous}"),
        _ => format!("{new} new, {mended} mended: mannerly crawls diff {previous} {id} --findings"),
    })
}

fn with_commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
