//! The part of a crawl's summary that shows its findings: a few of each kind, one for each target.

use std::cmp::Reverse;

use console::truncate_str;
use mannerly_engine::Result;
use mannerly_engine::crawl::{
    Crawl, CrawlId, Crawls, Finding, FindingCode, FindingCounts, FindingFilter, FindingKind,
    Severity, without_placeholder,
};
use mannerly_policy::words;

use crate::output::{Text, printable};

const SHOWN_OF_AN_ERROR: usize = 10;
const SHOWN_OF_OTHERS: usize = 3;
/// In columns. `crawls findings` has both whole.
const LONGEST_URL: usize = 240;
const LONGEST_TEXT: usize = 40;

/// The targets of one kind that the most pages name.
pub struct Section {
    source: Source,
    kind: FindingKind,
    items: Vec<Item>,
}

#[derive(Clone, Copy)]
enum Source {
    AllOf(CrawlId),
    NewSinceBaseline,
}

struct Item {
    /// `None` if the fault is in the pages themselves.
    target: Option<String>,
    pages: u64,
    first: Finding,
}

/// Errors come first, and what is unverified last.
pub async fn sections(crawls: &Crawls, crawl: &Crawl) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for &kind in &crawl.kinds {
        sections.push(Section::read(crawls, crawl.id, kind).await?);
    }
    Ok(sections)
}

/// `findings` are in the order of a crawl's list.
pub fn sections_of_new(findings: &[Finding]) -> Vec<Section> {
    findings.chunk_by(|a, b| a.code == b.code).map(Section::of_new).collect()
}

pub fn errors_and_warnings(counts: &FindingCounts) -> String {
    let errors = words::count(counts.error, "error");
    format!("{errors} and {}", words::count(counts.warning, "warning"))
}

pub fn in_one_line(finding: &Finding) -> String {
    let place = shortened(finding.place(), LONGEST_URL);
    match target_of(finding) {
        Some(target) => format!("{} {} on {place}", finding.code, shown_target(target)),
        None => format!("{} on {place}", finding.code),
    }
}

impl Section {
    async fn read(crawls: &Crawls, crawl: CrawlId, kind: FindingKind) -> Result<Self> {
        let of_kind = FindingFilter { codes: vec![kind.code], ..FindingFilter::default() };
        let mut items = Vec::new();
        for group in crawls.finding_groups(crawl, &of_kind, 0, most_shown(kind.code)).await?.items {
            let of_group = FindingFilter { group: Some(group.id), ..of_kind.clone() };
            if let Some(first) = crawls.findings(crawl, &of_group, 0, 1).await?.items.pop() {
                items.push(Item { target: group.url, pages: group.pages, first });
            }
        }
        Ok(Self { source: Source::AllOf(crawl), kind, items })
    }

    /// `findings` have one code, and are at least one.
    fn of_new(findings: &[Finding]) -> Self {
        let code = findings[0].code;
        let is_one_item =
            |a: &Finding, b: &Finding| target_of(a) == target_of(b) && a.message == b.message;
        let mut groups: Vec<_> = findings.chunk_by(is_one_item).collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let item = |group: &&[Finding]| Item {
            target: target_of(&group[0]).map(str::to_owned),
            pages: group.len() as u64,
            first: group[0].clone(),
        };
        Self {
            source: Source::NewSinceBaseline,
            kind: FindingKind {
                code,
                findings: findings.len() as u64,
                groups: groups.len() as u64,
            },
            items: groups.iter().take(most_shown(code)).map(item).collect(),
        }
    }

    pub fn write(&self, text: &mut Text) {
        let FindingKind { code, findings, groups } = self.kind;
        let (number, noun) = match code.severity() {
            Severity::Unknown => (groups, "URL".to_owned()),
            severity => (findings, severity.to_string()),
        };
        let (noun, whole_list) = match self.source {
            Source::AllOf(id) => (noun, format!("mannerly crawls findings {id} --code {code}")),
            Source::NewSinceBaseline => {
                (format!("new {noun}"), "--format json or a --report has them".to_owned())
            }
        };
        text.heading(format_args!("{}: {}", code.heading(), words::count(number, &noun)));
        for cause in self.causes() {
            text.paragraph("  ", cause);
            for item in self.items.iter().filter(|item| item.first.message == cause) {
                item.write(text);
            }
        }

        let shown = self.items.len() as u64;
        if groups > shown {
            text.line(format_args!("  and {} more: {whole_list}", groups - shown));
        } else if findings > shown {
            text.line(format_args!("  every page: {whole_list}"));
        }
    }

    /// Each once, in the order of the items.
    fn causes(&self) -> Vec<&str> {
        let mut causes = Vec::new();
        for item in &self.items {
            if !causes.contains(&item.first.message.as_str()) {
                causes.push(&item.first.message);
            }
        }
        causes
    }
}

impl Item {
    fn write(&self, text: &mut Text) {
        match &self.target {
            Some(target) => {
                text.line(format_args!("    {}", shown_target(target)));
                text.paragraph("      on ", self.place());
            }
            None => text.paragraph("    ", self.place()),
        }
    }

    fn place(&self) -> String {
        let Finding { file, line, text, .. } = &self.first;
        let mut place = shortened(self.first.place(), LONGEST_URL);
        if self.pages > 1 {
            place = format!("{} pages, such as {place}", self.pages);
        }
        // Editors open `file:line`, but a terminal would take `:line` for a part of a URL.
        let before_line = if file.is_some() { ":" } else { " line " };
        place.extend(line.map(|line| format!("{before_line}{line}")));
        place.extend(text.as_ref().map(|text| format!(" \"{}\"", shortened(text, LONGEST_TEXT))));
        place
    }
}

fn most_shown(code: FindingCode) -> usize {
    match code.severity() {
        Severity::Error => SHOWN_OF_AN_ERROR,
        Severity::Warning | Severity::Unknown => SHOWN_OF_OTHERS,
    }
}

/// `None` if the fault is the page's own.
fn target_of(finding: &Finding) -> Option<&str> {
    let Finding { code, page, url, .. } = finding;
    (url != page).then(|| code.url_at_fault(url))
}

fn shown_target(url: &str) -> String {
    shortened(without_placeholder(url), LONGEST_URL)
}

fn shortened(text: &str, columns: usize) -> String {
    truncate_str(&printable(text), columns, "…").into_owned()
}
