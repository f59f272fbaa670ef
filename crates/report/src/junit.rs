//! The report for CI servers: a suite for each kind of finding, and a case for each finding.
//!
//! Nothing goes into `system-out`, where Jenkins and GitLab look for orders to attach files.

use std::collections::BTreeMap;
use std::time::Duration;

use mannerly_engine::crawl::{
    Check, Crawl, CrawlOptions, Crawls, FailOn, Finding, FindingCode, FindingFilter, Severity,
};
use mannerly_engine::{Error, Result};
use mannerly_policy::Note;
use mannerly_policy::audit::plain_name;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::baseline::Baseline;
use crate::excerpt::{Excerpt, trim_evenly};
use crate::gap::Gap;
use crate::names;
use crate::parts::each;
use crate::text::one_line;
use crate::wording::{NumberWords, TimeWords};

/// CI servers refuse large files: GitLab one of 30 MB.
const MOST_FINDINGS: usize = 10_000;
const LONGEST_NAME: usize = 500;
const LONGEST_NOTE: usize = 2000;
/// Of the cases that are about no one page.
const OWN_CLASS: &str = "mannerly";

/// What a finding's case comes to, in the order of the suites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Fails,
    OnlyWarns,
    Known,
    Unverified,
}

impl Outcome {
    fn of(finding: &Finding, fail_on: &[FailOn], baseline: Option<&Baseline<'_>>) -> Self {
        match finding.severity {
            Severity::Unknown => Self::Unverified,
            _ if baseline.is_some_and(|baseline| baseline.knows(finding)) => Self::Known,
            Severity::Warning if !fail_on.contains(&FailOn::Severity(Severity::Warning)) => {
                Self::OnlyWarns
            }
            Severity::Error | Severity::Warning => Self::Fails,
        }
    }

    fn status(self, message: &str) -> TestCaseStatus {
        match self {
            Self::Fails => {
                with_message(TestCaseStatus::non_success(NonSuccessKind::Failure), message)
            }
            Self::OnlyWarns => skipped(&format!("Warning: {message}")),
            Self::Known => skipped(&format!("Known from the baseline: {message}")),
            Self::Unverified => skipped(&format!("Not verified: {message}")),
        }
    }
}

pub async fn render(
    crawls: &Crawls,
    crawl: &Crawl,
    baseline: Option<&Baseline<'_>>,
) -> Result<String> {
    let options = crawls.options(crawl.id).await?;
    let mut found = BTreeMap::<(Outcome, FindingCode), Excerpt<Finding>>::new();
    let sort = |finding: Finding| {
        let outcome = Outcome::of(&finding, &options.fail_on, baseline);
        found.entry((outcome, finding.code)).or_default().add(finding, MOST_FINDINGS);
    };
    let all = FindingFilter::default();
    each(|after, limit| crawls.findings(crawl.id, &all, after, limit), sort).await?;
    trim_evenly(found.values_mut(), MOST_FINDINGS);

    let mut report =
        Report::new(one_line(&format!("Audit of {}", names::subject(crawl)), LONGEST_NAME));
    report.set_time(Duration::try_from_secs_f64(crawl.seconds).unwrap_or_default());
    report.add_test_suite(suite_of_crawl(crawl));
    for (&(outcome, code), findings) in &found {
        report.add_test_suite(suite_of_findings(crawl, outcome, code, findings));
    }
    for &code in FindingCode::ALL {
        if code != FindingCode::Unverified && found.keys().all(|&(_, other)| other != code) {
            report.add_test_suite(suite_without_findings(crawl, &options, code));
        }
    }
    report.to_string().map_err(|error| Error::Failed(Note::new("bad_report", error.to_string())))
}

/// Its one case is an error if the crawl has a gap.
fn suite_of_crawl(crawl: &Crawl) -> TestSuite {
    let mut suite = TestSuite::new("crawl");
    suite.extra.insert("timestamp".into(), crawl.created_at.written("%Y-%m-%dT%H:%M:%S").into());
    let mut add_property = |name: &str, value: String| {
        suite.add_property((name, one_line(&value, LONGEST_NOTE).as_str()));
    };
    add_property("crawl", crawl.id.to_string());
    add_property("state", crawl.state.to_string());
    if let Some(score) = crawl.score {
        add_property("score", format!("{score:.1}"));
    }
    add_property("checked", crawl.coverage.checked.to_string());
    for (reason, urls) in &crawl.coverage.unchecked {
        add_property(&format!("unchecked.{reason}"), urls.to_string());
    }
    for note in &crawl.advice {
        add_property(&format!("advice.{}", note.code), note.message.clone());
    }

    let mut status = TestCaseStatus::success();
    if let Some(Gap { heading, explanation }) = Gap::of(crawl) {
        let message = format!("{heading}. {explanation}");
        status = with_message(TestCaseStatus::non_success(NonSuccessKind::Error), &message);
        let mut lines = vec![one_line(&message, LONGEST_NOTE)];
        lines.extend(crawl.advice.iter().map(|note| one_line(&note.message, LONGEST_NOTE)));
        status.set_description(lines.join("\n"));
    }
    suite.add_test_case(case(OWN_CLASS, "The crawl is complete", status));
    suite
}

fn suite_of_findings(
    crawl: &Crawl,
    outcome: Outcome,
    code: FindingCode,
    findings: &Excerpt<Finding>,
) -> TestSuite {
    let ending = if outcome == Outcome::Known { " (known)" } else { "" };
    let mut suite = TestSuite::new(format!("{code}{ending}"));
    suite.add_test_cases(findings.shown.iter().map(|finding| case_of_finding(finding, outcome)));
    if findings.left_out() > 0 {
        let command = format!("mannerly crawls findings {} --code {code}", crawl.id);
        let more = findings.left_out().of("more finding");
        let status = outcome.status(&format!("{more} of this kind. `{command}` lists all."));
        suite.add_test_case(case(OWN_CLASS, &format!("{code}{ending}: the rest"), status));
    }
    suite
}

/// Its name has no line in it, so that a CI server follows it from one build to the next.
fn case_of_finding(finding: &Finding, outcome: Outcome) -> TestCase {
    let Finding { code, message, file, line, text, .. } = finding;
    let url = one_line(finding.shown_url(), LONGEST_NAME);
    let mut place = one_line(&names::place(finding), LONGEST_NAME);
    place.extend(names::line_beside_place(finding).map(|line| format!(" line {line}")));

    let mut status = outcome.status(message);
    let mut details = format!("Where: {place}\nTarget: {url}");
    details.extend(text.as_ref().map(|text| format!("\nText: {}", one_line(text, LONGEST_NAME))));
    details += &format!("\nFault: {}", one_line(message, LONGEST_NOTE));
    status.set_type(code.as_ref()).set_description(details);

    let page = finding.place();
    let mut case = case(page, &format!("{code} {url}"), status);
    if let Some(file) = file {
        case.extra.insert("file".into(), one_line(file, usize::MAX).into());
        case.extra.extend(line.map(|line| ("line".into(), line.to_string().into())));
    }
    case
}

/// It passes only if the whole site was looked at for this kind.
fn suite_without_findings(crawl: &Crawl, options: &CrawlOptions, code: FindingCode) -> TestSuite {
    let status = match Gap::of(crawl) {
        _ if is_left_out(options, code) => skipped("Left out, as asked."),
        Some(gap) => skipped(&format!("{}.", gap.heading)),
        None => TestCaseStatus::success(),
    };
    let mut suite = TestSuite::new(code.as_ref());
    suite.add_test_case(case(OWN_CLASS, &format!("No {code}"), status));
    suite
}

fn is_left_out(options: &CrawlOptions, code: FindingCode) -> bool {
    let is_skipped = options.skip.iter().any(|check| match check {
        Check::Assets => code == FindingCode::BrokenAsset,
        Check::Outside => code == FindingCode::BrokenOutsideLink,
        Check::Fragments => code == FindingCode::BrokenFragment,
    });
    let without_pattern = options.ignore.iter().filter(|rule| !rule.contains('='));
    let mut ignored = without_pattern.flat_map(|rule| rule.split(',')).map(plain_name);
    is_skipped || ignored.any(|name| name == code.as_ref())
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(name, status);
    case.set_classname(one_line(class, LONGEST_NAME)).set_time(Duration::ZERO);
    case
}

fn skipped(message: &str) -> TestCaseStatus {
    with_message(TestCaseStatus::skipped(), message)
}

fn with_message(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(one_line(message, LONGEST_NOTE));
    status
}
