//! The report for a colleague: one file, with no script and no request to anywhere.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::Result;
use mannerly_engine::crawl::{
    Crawl, Crawls, Finding, FindingChangeKind, FindingCode, PageStatus, without_placeholder,
};
use url::Url;

use crate::badge::HasBadge;
use crate::baseline::Baseline;
use crate::by_page::{self, PageToEdit};
use crate::by_target::{ByTarget, target_of};
use crate::excerpt::{Excerpt, Limits};
use crate::failures::FailedPages;
use crate::report::{ALL_MENDED, Report, errors_and_warnings};
use crate::text::{one_line, pieces};
use crate::wording::{NumberWords, Sentences, TimeWords};
use crate::{meaning, names};

const BY_TARGET: Limits = Limits { groups: 900, rows: 3000, rows_per_group: 100 };
const BY_PAGE: Limits = Limits { groups: 500, rows: 3000, rows_per_group: 100 };
const LONGEST_NAME: usize = 300;
const LONGEST_NOTE: usize = 2000;

pub async fn render(
    crawls: &Crawls,
    crawl: &Crawl,
    baseline: Option<&Baseline<'_>>,
) -> Result<String> {
    let report = Report::read(crawls, crawl, baseline, BY_TARGET).await?;
    let pages = by_page::read(crawls, crawl.id, BY_PAGE).await?;
    Ok(Document { crawl, report: &report, pages, baseline }.to_string())
}

#[derive(Template)]
#[template(path = "report.html")]
struct Document<'a> {
    crawl: &'a Crawl,
    report: &'a Report<'a>,
    pages: Excerpt<PageToEdit>,
    baseline: Option<&'a Baseline<'a>>,
}

impl Document<'_> {
    fn subject(&self) -> String {
        line(names::subject(self.crawl))
    }

    /// `rest` says how to get what is left out.
    fn targets<'a>(&'a self, list: &'a ByTarget, rest: &str) -> TargetList<'a> {
        TargetList { crawl: self.crawl, list, rest: Prose::of(rest) }
    }

    /// Against the baseline, or else the crawl before. In a first crawl everything would be.
    fn is_new(&self, finding: &Finding) -> bool {
        match self.baseline {
            Some(baseline) => !baseline.knows(finding),
            None => self.crawl.previous.is_some() && finding.since == self.crawl.id,
        }
    }

    fn page_name(&self, page: &PageToEdit) -> Option<Address> {
        let first = page.findings.shown.first()?;
        Some(match &first.file {
            Some(file) => Address { name: line(file), link: None },
            None => Address::of(self.crawl, &first.page),
        })
    }

    fn findings_not_by_page(&self) -> u64 {
        let shown: usize = self.pages.shown.iter().map(|page| page.findings.shown.len()).sum();
        (self.crawl.findings.error + self.crawl.findings.warning).saturating_sub(shown as u64)
    }

    fn inventory(&self) -> impl Iterator<Item = (PageStatus, u64)> {
        let counts = PageStatus::ALL.iter().map(|&status| (status, self.crawl.pages[status]));
        counts.filter(|&(_, pages)| pages > 0)
    }

    /// The pages that are broken, apart from those that the site kept from the crawl.
    fn failures(&self) -> [(&'static str, Vec<&FailedPages>); 2] {
        let (broken, kept) =
            self.report.failures.iter().partition(|(failure, _)| failure.status.is_fetched());
        [("Missing or broken", broken), ("Out of reach, and may well exist", kept)]
    }
}

#[derive(Template)]
#[template(path = "targets.html")]
struct TargetList<'a> {
    crawl: &'a Crawl,
    list: &'a ByTarget,
    rest: Prose,
}

impl HtmlSafe for TargetList<'_> {}

/// A URL or a file, which is a link if a browser can open it.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(link) = link %}<a href="{{ link }}">{{ name }}</a>{% else %}<bdi>{{ name }}</bdi>{% endif %}"#
)]
struct Address {
    name: String,
    link: Option<Url>,
}

impl HtmlSafe for Address {}

impl Address {
    fn of(crawl: &Crawl, url: &str) -> Self {
        let name = match names::short(crawl, url) {
            // A lone slash is easy to miss, and hard to tap.
            "/" => "/ (home)".to_owned(),
            name => line(name),
        };
        Self { name, link: names::link(url) }
    }

    fn of_place(crawl: &Crawl, finding: &Finding) -> Self {
        match finding.file {
            Some(_) => Self { name: line(&names::place(finding)), link: None },
            None => Self::of(crawl, &finding.page),
        }
    }

    /// An invalid URL is shown as it was written.
    fn of_target(crawl: &Crawl, code: &FindingCode, url: &str) -> Self {
        match code {
            FindingCode::InvalidUrl => Self { name: line(url), link: None },
            _ => Self::of(crawl, url),
        }
    }
}

/// A note, with its commands as code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for (piece, is_command) in self::pieces(text) %}\
              {% if is_command %}<code>{{ piece }}</code>{% else %}{{ piece }}{% endif %}\
              {% endfor %}"
)]
struct Prose {
    text: String,
}

impl HtmlSafe for Prose {}

impl Prose {
    fn of(note: &str) -> Self {
        Self { text: one_line(note, LONGEST_NOTE) }
    }
}

fn line(text: &str) -> String {
    one_line(text, LONGEST_NAME)
}

fn sentence(message: &str) -> String {
    one_line(&message.sentence(), LONGEST_NOTE)
}
