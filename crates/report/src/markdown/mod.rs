//! The report for a pull request or a job summary.
//!
//! Others' text passes [`escape`], stands in no table, and starts no line.

mod escape;

use mannerly_engine::Result;
use mannerly_engine::crawl::{Crawl, Crawls, Finding, without_placeholder};

use self::escape::{code, note, prose};
use crate::badge::HasBadge;
use crate::baseline::Baseline;
use crate::by_target::{ByTarget, Target};
use crate::changes::Changes;
use crate::excerpt::Limits;
use crate::report::{ALL_MENDED, Report};
use crate::wording::{NumberWords, Sentences, TimeWords};
use crate::{meaning, names};

const LIMITS: Limits = Limits { groups: 90, rows: 240, rows_per_group: 10 };
/// GitHub takes 65,536 characters in a comment, and a workflow may add words of its own.
const MOST_BYTES: usize = 60_000;
const MOST_IGNORE_RULES: usize = 10;

pub async fn render(
    crawls: &Crawls,
    crawl: &Crawl,
    baseline: Option<&Baseline<'_>>,
) -> Result<String> {
    let mut report = Report::read(crawls, crawl, baseline, LIMITS).await?;
    let mut text = Document::of(&report);
    // After this many halvings only counts are left.
    for _ in 0..=LIMITS.rows.ilog2() {
        if text.len() <= MOST_BYTES {
            break;
        }
        report.halve();
        text = Document::of(&report);
    }
    Ok(text)
}

#[derive(Default)]
struct Document(String);

impl Document {
    fn of(report: &Report) -> String {
        let mut document = Self::default();
        document.summary(report);
        let all = report.all_findings();
        let heading = if report.baseline.is_some() { "New findings" } else { "What to fix" };
        document.findings(heading, &report.to_fix, &all);
        if let Some(baseline) = &report.baseline {
            document.findings("Mended since the baseline", &baseline.mended, ALL_MENDED);
            document.findings("Known findings", &baseline.known, &all);
        }
        document.findings("Not verified", &report.unverified, &all);
        if let Some(changes) = &report.changes {
            document.changes(report.crawl, changes);
        }
        document.failures(report);
        document.advice(report.crawl);
        let Crawl { id, created_at, .. } = report.crawl;
        let started = created_at.written("%-d %b %Y, %H:%M UTC");
        document.block(format!("Mannerly, crawl {id}, started {started}."));
        document.0
    }

    /// A heading or a paragraph.
    fn block(&mut self, text: impl AsRef<str>) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
        self.0 += text.as_ref();
        self.0 += "\n\n";
    }

    fn item(&mut self, text: impl AsRef<str>) {
        self.0 += &format!("- {}\n", text.as_ref());
    }

    fn subitem(&mut self, text: impl AsRef<str>) {
        self.0 += &format!("  - {}\n", text.as_ref());
    }

    fn summary(&mut self, report: &Report) {
        let crawl = report.crawl;
        self.block(format!("## Audit of {}", code(names::subject(crawl))));
        self.block(format!("**{}.**", report.headline()));
        if let Some(gap) = &report.gap {
            self.block(format!("> Why: {}", note(&gap.explanation)));
        }
        if let Some(score) = crawl.score {
            let caveat =
                if report.gap.is_some() { ", but they are not the whole site" } else { "" };
            self.item(format!("Score: {score:.1}% of the tested pages have no error{caveat}"));
        }
        if let Some(baseline) = &report.baseline {
            self.item(baseline.in_words());
        }
        self.item(format!("Checked: {}", crawl.coverage.checked.of("URL")));
        if report.unchecked() > 0 {
            let reasons = crawl.coverage.unchecked.iter().map(|(reason, urls)| {
                format!("{} {}", urls.grouped(), reason.badge().label.to_lowercase())
            });
            self.item(format!("Not checked: {}", Vec::from_iter(reasons).join(", ")));
        }
        if !report.left_out.is_empty() {
            self.item(format!("Left out, as asked: {}", report.left_out.join(", ")));
        }
        if !report.ignored.is_empty() {
            let first = report.ignored.iter().take(MOST_IGNORE_RULES);
            let mut rules = Vec::from_iter(first.map(|rule| code(rule)));
            if report.ignored.len() > rules.len() {
                rules.push(format!("and {} more", report.ignored.len() - rules.len()));
            }
            self.item(format!("Ignored, as asked: {}", rules.join(", ")));
        }
    }

    /// `rest` says how to get what is left out.
    fn findings(&mut self, heading: &str, list: &ByTarget, rest: &str) {
        if list.is_empty() {
            return;
        }
        self.block(format!("### {heading}"));
        for (finding_code, kind) in &list.kinds {
            let amount = meaning::amount(finding_code, &kind.findings);
            self.block(format!("**{}** (`{finding_code}`): {amount}", finding_code.heading()));
            for target in &kind.targets.shown {
                self.target(target);
            }
            if kind.targets.left_out() > 0 {
                let targets = kind.targets.left_out().of("more target");
                let findings = kind.findings_of_other_targets().of("finding");
                self.item(format!("and {targets}, with {findings}"));
            }
        }
        if list.left_out() > 0 {
            let findings = list.left_out().of("finding");
            self.block(format!("Not listed here: {findings}. {rest}"));
        }
    }

    fn target(&mut self, Target { url, message, findings }: &Target) {
        match url {
            Some(url) => {
                self.item(format!("{}: {}", code(without_placeholder(url)), prose(message)))
            }
            None => self.item(prose(&message.capitalised())),
        }
        for finding in &findings.shown {
            self.subitem(place(finding));
        }
        if findings.left_out() > 0 {
            self.subitem(format!("and {}", findings.left_out().of("more page")));
        }
    }

    fn changes(&mut self, crawl: &Crawl, changes: &Changes) {
        let Changes { previous, scores, new, mended, pages } = changes;
        self.block(format!("### Changes since crawl {}", previous.id));
        if let (Some(before), Some(now)) = (scores.old, scores.new) {
            let pages = scores.pages.of("page");
            self.item(format!(
                "Score: {before:.1}% then, {now:.1}% now, over the {pages} that both tested"
            ));
        }
        let [new_findings, mended_findings] =
            [new, mended].map(|list| list.counts().total().grouped());
        self.item(format!("Findings: {new_findings} new, {mended_findings} mended"));
        let command = format!("mannerly crawls diff {} {}", previous.id, crawl.id);
        for (kind, list) in pages {
            self.item(format!("{}: {}", kind.badge().label, list.total.of("page")));
            for page in &list.shown {
                self.subitem(code(without_placeholder(&page.url)));
            }
            if list.left_out() > 0 {
                self.subitem(format!("and {} more: `{command}`", list.left_out().grouped()));
            }
        }
        let rest = changes.all_findings(crawl);
        self.findings(&format!("New since crawl {}", previous.id), new, &rest);
        self.findings(&format!("Mended since crawl {}", previous.id), mended, &rest);
    }

    fn failures(&mut self, report: &Report) {
        if report.failures.is_empty() {
            return;
        }
        self.block("### Failed downloads");
        for (failure, pages) in &report.failures {
            let label = failure.status.badge().label;
            let http = failure.http_status.map(|status| format!(" (HTTP {status})"));
            let (amount, meaning) = (pages.total.of("page"), meaning::of_failure(failure));
            self.item(format!("**{label}**{}: {amount}. {meaning}", http.unwrap_or_default()));
            for page in &pages.shown {
                self.subitem(code(without_placeholder(&page.url)));
            }
            if pages.left_out() > 0 {
                let (id, status) = (report.crawl.id, failure.status);
                let command = format!("mannerly crawls pages {id} --status {status}");
                self.subitem(format!("and {} more: `{command}`", pages.left_out().grouped()));
            }
        }
    }

    fn advice(&mut self, crawl: &Crawl) {
        if !crawl.advice.is_empty() {
            self.block("### Advice");
        }
        for advice in &crawl.advice {
            self.item(note(&advice.message));
        }
    }
}

fn place(finding: &Finding) -> String {
    let mut place = format!("on {}", code(&names::place(finding)));
    place.extend(names::line_beside_place(finding).map(|line| format!(", line {line}")));
    place.extend(finding.text.as_ref().map(|text| format!(", as {}", code(text))));
    place
}
