//! What the reports for people say, apart from how it is written.

use mannerly_engine::Result;
use mannerly_engine::crawl::{Crawl, Crawls, Finding, FindingCounts, FindingFilter, Severity};

use crate::badge::Tone;
use crate::baseline::Baseline;
use crate::by_target::ByTarget;
use crate::changes::Changes;
use crate::excerpt::{Excerpt, Limits, trim_evenly};
use crate::failures::{self, FailedPages};
use crate::gap::Gap;
use crate::meaning;
use crate::parts::each;
use crate::wording::NumberWords;

/// The other lists get this fraction of the limits of what is to fix.
const OTHER_LISTS_DIVISOR: usize = 3;

/// The database keeps no baseline, so no command on a stored crawl can list these.
pub const ALL_MENDED: &str = "The crawl's own `--format json` output has all.";

pub struct Report<'a> {
    pub crawl: &'a Crawl,
    pub gap: Option<Gap>,
    /// The errors and warnings; with a baseline, those that it lacks.
    pub to_fix: ByTarget,
    pub unverified: ByTarget,
    pub baseline: Option<AgainstBaseline>,
    pub changes: Option<Changes>,
    pub failures: Vec<FailedPages>,
    /// What the crawl was told not to look at.
    pub left_out: Vec<&'static str>,
    /// Its `--ignore` rules.
    pub ignored: Vec<String>,
}

pub struct AgainstBaseline {
    pub known: ByTarget,
    pub mended: ByTarget,
    /// How many of its findings the crawl could not test again.
    pub not_tested: u64,
}

impl AgainstBaseline {
    pub fn in_words(&self) -> String {
        let known = errors_and_warnings(&self.known.counts());
        let mended = self.mended.counts().total().of("finding");
        let mut words = format!("Known from the baseline: {known}. Mended: {mended}.");
        if self.not_tested > 0 {
            words += &format!(" Not tested again: {}.", self.not_tested.of("finding"));
        }
        words
    }
}

impl<'a> Report<'a> {
    pub async fn read(
        crawls: &Crawls,
        crawl: &'a Crawl,
        baseline: Option<&Baseline<'_>>,
        limits: Limits,
    ) -> Result<Self> {
        let lesser = limits.divided_by(OTHER_LISTS_DIVISOR);
        let [mut to_fix, mut known, mut unverified] = [limits, lesser, lesser].map(ByTarget::new);
        let sort = |finding: Finding| match finding.severity {
            Severity::Unknown => unverified.add(finding),
            _ if baseline.is_some_and(|baseline| baseline.knows(&finding)) => known.add(finding),
            _ => to_fix.add(finding),
        };
        if crawl.is_reviewed {
            let all = FindingFilter::default();
            each(|after, limit| crawls.findings(crawl.id, &all, after, limit), sort).await?;
        }
        for list in [&mut to_fix, &mut known, &mut unverified] {
            list.trim();
        }

        let options = crawls.options(crawl.id).await?;
        let mut left_out = Vec::from_iter(crawl.coverage.left_out.iter().map(meaning::of_check));
        if !options.include.is_empty() || !options.exclude.is_empty() {
            left_out.push("some URLs, by a pattern");
        }
        Ok(Self {
            crawl,
            gap: Gap::of(crawl),
            to_fix,
            unverified,
            baseline: baseline.map(|baseline| AgainstBaseline {
                known,
                mended: baseline.mended(lesser),
                not_tested: baseline.comparison.not_tested.len() as u64,
            }),
            changes: Changes::read(crawls, crawl, lesser).await?,
            failures: failures::read(crawls, crawl.id, lesser.rows).await?,
            left_out,
            ignored: options.ignore,
        })
    }

    /// The result in a few words. A gap comes before all else.
    pub fn headline(&self) -> String {
        let faults = errors_and_warnings(&self.to_fix.counts());
        match (&self.gap, self.to_fix.is_empty(), self.baseline.is_some()) {
            (Some(gap), true, _) => gap.heading.to_owned(),
            (Some(gap), false, true) => format!("{}. New so far: {faults}", gap.heading),
            (Some(gap), false, false) => format!("{}. To fix so far: {faults}", gap.heading),
            (None, true, true) => "Nothing new in what was checked".to_owned(),
            (None, true, false) => "Nothing to fix in what was checked".to_owned(),
            (None, false, true) => format!("New since the baseline: {faults}"),
            (None, false, false) => format!("To fix: {faults}"),
        }
    }

    pub fn tone(&self) -> Tone {
        if self.to_fix.counts().error > 0 || self.crawl.error.is_some() {
            Tone::Bad
        } else if self.gap.is_some() {
            Tone::Wait
        } else if self.crawl.findings.error + self.crawl.findings.warning > 0 {
            Tone::Calm
        } else {
            Tone::Good
        }
    }

    /// How to get the findings that a list leaves out.
    pub fn all_findings(&self) -> String {
        format!("`mannerly crawls findings {} --format csv` lists all.", self.crawl.id)
    }

    pub fn unchecked(&self) -> u64 {
        self.crawl.coverage.unchecked.values().sum()
    }

    /// Lists half as much of everything.
    pub fn halve(&mut self) {
        self.to_fix.halve();
        self.unverified.halve();
        if let Some(AgainstBaseline { known, mended, .. }) = &mut self.baseline {
            known.halve();
            mended.halve();
        }
        if let Some(Changes { new, mended, pages, .. }) = &mut self.changes {
            new.halve();
            mended.halve();
            halve_rows(pages);
        }
        halve_rows(&mut self.failures);
    }
}

fn halve_rows<K, T>(lists: &mut [(K, Excerpt<T>)]) {
    let rows: usize = lists.iter().map(|(_, list)| list.shown.len()).sum();
    trim_evenly(lists.iter_mut().map(|(_, list)| list), rows / 2);
}

/// `2 errors and 1 warning`, or the one of the two that there is.
pub fn errors_and_warnings(counts: &FindingCounts) -> String {
    match (counts.error, counts.warning) {
        (0, 0) => "no error or warning".to_owned(),
        (errors, 0) => errors.of("error"),
        (0, warnings) => warnings.of("warning"),
        (errors, warnings) => format!("{} and {}", errors.of("error"), warnings.of("warning")),
    }
}
