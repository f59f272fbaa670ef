//! The parts of a crawl's summary that tell what its baseline knew.

use mannerly_engine::crawl::{BaselineComparison, Finding, without_placeholder};
use mannerly_policy::words;

use super::to_fix;
use crate::output::Text;

const SHOWN: usize = 10;

pub fn headline(text: &mut Text, comparison: &BaselineComparison) {
    let BaselineComparison { file, new, known, .. } = comparison;
    if new.error + new.warning == 0 {
        text.line("No new error or warning.");
    } else {
        text.line(format_args!("New: {}.", to_fix::errors_and_warnings(new)));
    }
    text.paragraph("", format_args!("Known from {file}: {}.", to_fix::errors_and_warnings(known)));
    if let Some(moved) = &comparison.moved {
        let (from, to) = (without_placeholder(&moved.from), without_placeholder(&moved.to));
        text.paragraph("", format_args!("Its URLs under {from} are taken to be under {to} now."));
    }
}

/// What the baseline has and the crawl lacks.
pub fn missing(text: &mut Text, comparison: &BaselineComparison) {
    let BaselineComparison { mended, not_tested, unknown_codes, .. } = comparison;
    list(text, "Mended since the baseline", mended);
    list(text, "In the baseline, and not tested this time", not_tested);
    if *unknown_codes > 0 {
        let findings = words::count(*unknown_codes, "finding");
        text.heading(format_args!("In the baseline, with a code that is unknown here: {findings}"));
    }
}

fn list(text: &mut Text, heading: &str, findings: &[Finding]) {
    if findings.is_empty() {
        return;
    }
    text.heading(format_args!("{heading}: {}", words::count(findings.len() as u64, "finding")));
    for finding in findings.iter().take(SHOWN) {
        text.paragraph("  ", to_fix::in_one_line(finding));
    }
    if findings.len() > SHOWN {
        text.line(format_args!("  and {} more, which --format json lists", findings.len() - SHOWN));
    }
}
