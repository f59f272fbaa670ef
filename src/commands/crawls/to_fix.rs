//! The part of a crawl's summary that shows its findings: a few of each kind, one for each target.

use console::truncate_str;
use mannerly_engine::Result;
use mannerly_engine::crawl::{
    Crawl, CrawlId, Crawls, Finding, FindingFilter, FindingKind, Severity,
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
    crawl: CrawlId,
    kind: FindingKind,
    items: Vec<Item>,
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

impl Section {
    async fn read(crawls: &Crawls, crawl: CrawlId, kind: FindingKind) -> Result<Self> {
        let shown = match kind.code.severity() {
            Severity::Error => SHOWN_OF_AN_ERROR,
            Severity::Warning | Severity::Unknown => SHOWN_OF_OTHERS,
        };
        let of_kind = FindingFilter { codes: vec![kind.code], ..FindingFilter::default() };
        let mut items = Vec::new();
        for group in crawls.finding_groups(crawl, &of_kind, 0, shown).await?.items {
            let of_group = FindingFilter { group: Some(group.id), ..of_kind.clone() };
            if let Some(first) = crawls.findings(crawl, &of_group, 0, 1).await?.items.pop() {
                items.push(Item { target: group.url, pages: group.pages, first });
            }
        }
        Ok(Self { crawl, kind, items })
    }

    pub fn write(&self, text: &mut Text) {
        let FindingKind { code, findings, groups } = self.kind;
        text.heading(match code.severity() {
            Severity::Unknown => format!("{}: {}", code.heading(), words::count(groups, "URL")),
            severity => {
                format!("{}: {}", code.heading(), words::count(findings, severity.as_ref()))
            }
        });
        for cause in self.causes() {
            text.paragraph("  ", cause);
            for item in self.items.iter().filter(|item| item.first.message == cause) {
                item.write(text);
            }
        }

        let shown = self.items.len() as u64;
        let command = format!("mannerly crawls findings {} --code {code}", self.crawl);
        if groups > shown {
            text.line(format_args!("  and {} more: {command}", groups - shown));
        } else if findings > shown {
            text.line(format_args!("  every page: {command}"));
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
                text.line(format_args!("    {}", shortened(target, LONGEST_URL)));
                text.paragraph("      on ", self.place());
            }
            None => text.paragraph("    ", self.place()),
        }
    }

    fn place(&self) -> String {
        let Finding { page, line, text, .. } = &self.first;
        let mut place = shortened(page, LONGEST_URL);
        if self.pages > 1 {
            place = format!("{} pages, such as {place}", self.pages);
        }
        // A comma straight after the URL would become part of it in a terminal's link.
        place.extend(line.map(|line| format!(" line {line}")));
        place.extend(text.as_ref().map(|text| format!(" \"{}\"", shortened(text, LONGEST_TEXT))));
        place
    }
}

fn shortened(text: &str, columns: usize) -> String {
    truncate_str(&printable(text), columns, "…").into_owned()
}
