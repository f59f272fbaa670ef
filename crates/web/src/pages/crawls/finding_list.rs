//! Findings as every page lists them: an item for each target, with the pages to edit beneath it.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::{
    Crawl, Finding, FindingChange, FindingChangeKind, FindingCode, FindingGroup, GroupId,
    without_placeholder,
};
use mannerly_report::badge::HasBadge;
use mannerly_report::names;
use mannerly_report::target_of;
use mannerly_report::wording::{NumberWords, Sentences};

use crate::pages::notes::{NoteWords, PageNote};

/// How many of its pages an item shows in a list of several.
pub const FIRST_PAGES: usize = 3;

/// The findings about one target, or those about their own pages that say the same.
pub struct Item {
    code: FindingCode,
    change: Option<FindingChangeKind>,
    target: Option<String>,
    message: String,
    shown: Vec<Finding>,
    rest: Rest,
}

/// Where an item's other pages are.
enum Rest {
    Nowhere,
    InGroup { id: GroupId, pages: u64 },
    Folded(Vec<Finding>),
}

impl Item {
    /// Only this kind of message gives advice. The others may hold a site's own words.
    fn why_unverified(&self) -> Option<PageNote> {
        (self.code == FindingCode::Unverified).then(|| self.message.on_page())
    }

    /// Leads to the whole group, unless `first` is all of it.
    pub fn preview(group: FindingGroup, first: Vec<Finding>) -> Self {
        let FindingGroup { id, pages, .. } = group;
        let rest =
            if pages > first.len() as u64 { Rest::InGroup { id, pages } } else { Rest::Nowhere };
        Self { rest, ..Self::of_group(group, first) }
    }

    pub fn of_group(group: FindingGroup, shown: Vec<Finding>) -> Self {
        let FindingGroup { code, url: target, message, .. } = group;
        Self { code, change: None, target, message, shown, rest: Rest::Nowhere }
    }

    pub fn single(finding: Finding) -> Self {
        Self {
            code: finding.code,
            change: None,
            target: target_of(&finding).map(str::to_owned),
            message: finding.message.clone(),
            shown: vec![finding],
            rest: Rest::Nowhere,
        }
    }

    /// The changes to one target follow each other, and become one item.
    pub fn of_changes(changes: Vec<FindingChange>) -> Vec<Self> {
        let mut items: Vec<Self> = Vec::new();
        for FindingChange { change, finding } in changes {
            match items.last_mut() {
                Some(item) if item.change == Some(change) && item.covers(&finding) => {
                    item.add(finding);
                }
                _ => items.push(Self { change: Some(change), ..Self::single(finding) }),
            }
        }
        items
    }

    fn covers(&self, finding: &Finding) -> bool {
        (self.code, self.target.as_deref(), &self.message)
            == (finding.code, target_of(finding), &finding.message)
    }

    fn add(&mut self, finding: Finding) {
        match &mut self.rest {
            _ if self.shown.len() < FIRST_PAGES => self.shown.push(finding),
            Rest::Folded(others) => others.push(finding),
            rest => *rest = Rest::Folded(vec![finding]),
        }
    }
}

#[derive(Template)]
#[template(path = "parts/findings.html")]
pub struct FindingList<'a> {
    pub crawl: &'a Crawl,
    pub items: Vec<Item>,
}

impl HtmlSafe for FindingList<'_> {}

impl FindingList<'_> {
    /// The items under each heading.
    fn sections(&self) -> impl Iterator<Item = (&Item, &[Item])> {
        let runs = self.items.chunk_by(|a, b| (a.change, a.code) == (b.change, b.code));
        runs.filter_map(|run| Some((run.first()?, run)))
    }

    /// In a site's first crawl, everything would be.
    fn is_new(&self, finding: &Finding) -> bool {
        finding.since == self.crawl.id
            && self.crawl.previous.is_some()
            && finding.code != FindingCode::Unverified
    }
}

#[cfg(test)]
mod tests {
    use mannerly_engine::crawl::CrawlId;

    use super::FindingChangeKind::{Mended, New};
    use super::FindingCode::{BrokenFragment, BrokenLink, MissingLang};
    use super::*;

    #[test]
    fn the_changes_to_one_target_become_one_item() {
        let changes = [
            (New, BrokenLink, "/1", "/gone"),
            (New, BrokenLink, "/2", "/gone#part"),
            (New, BrokenLink, "/3", "/gone"),
            (New, BrokenLink, "/4", "/gone"),
            (New, BrokenLink, "/5", "/gone"),
            (Mended, BrokenLink, "/6", "/gone"),
            (Mended, BrokenFragment, "/1", "/2#a"),
            (Mended, BrokenFragment, "/1", "/2#b"),
            (Mended, MissingLang, "/1", "/1"),
            (Mended, MissingLang, "/2", "/2"),
        ];
        let changes = changes.map(|(change, code, page, url)| FindingChange {
            change,
            finding: Finding {
                code,
                severity: code.severity(),
                page: page.into(),
                file: None,
                line: None,
                text: None,
                url: url.into(),
                http_status: None,
                message: String::new(),
                since: CrawlId(1),
            },
        });
        let items = Item::of_changes(changes.into());
        let sizes = items.iter().map(|item| {
            let folded = if let Rest::Folded(others) = &item.rest { others.len() } else { 0 };
            (item.target.as_deref().unwrap_or("its own"), item.shown.len(), folded)
        });
        assert_eq!(
            sizes.collect::<Vec<_>>(),
            [("/gone", 3, 2), ("/gone", 1, 0), ("/2#a", 1, 0), ("/2#b", 1, 0), ("its own", 2, 0)]
        );
    }
}
