//! What has changed since the crawl before.

use mannerly_engine::crawl::{
    ChangeKind, Crawl, Crawls, FindingChange, FindingChangeKind, PageChange, Scores,
};
use mannerly_engine::{Error, Result};

use crate::by_target::ByTarget;
use crate::excerpt::{Excerpt, Limits, trim_evenly};
use crate::parts::each;

/// The worst first, and last those that only tell of a crawl's luck.
const ORDER: [ChangeKind; 8] = [
    ChangeKind::Gone,
    ChangeKind::Broken,
    ChangeKind::Fixed,
    ChangeKind::New,
    ChangeKind::Changed,
    ChangeKind::Unlinked,
    ChangeKind::NotReached,
    ChangeKind::Reached,
];

pub struct Changes {
    pub previous: Crawl,
    pub scores: Scores,
    pub new: ByTarget,
    pub mended: ByTarget,
    /// Only the kinds that occur.
    pub pages: Vec<(ChangeKind, Excerpt<PageChange>)>,
}

impl Changes {
    /// `None` if there is no crawl before, or it was removed.
    pub async fn read(crawls: &Crawls, crawl: &Crawl, limits: Limits) -> Result<Option<Self>> {
        let Some(older) = crawl.previous.filter(|_| crawl.error.is_none()) else { return Ok(None) };
        let previous = match crawls.get(older).await {
            Err(Error::NotFound(_)) => return Ok(None),
            found => found?,
        };

        let (mut new, mut mended) = (ByTarget::new(limits), ByTarget::new(limits));
        let add = |FindingChange { change, finding }| match change {
            FindingChangeKind::New => new.add(finding),
            FindingChangeKind::Mended => mended.add(finding),
        };
        each(|after, limit| crawls.finding_changes(older, crawl.id, after, limit), add).await?;
        new.trim();
        mended.trim();

        let mut pages = Vec::from(ORDER.map(|kind| (kind, Excerpt::default())));
        let add = |page: PageChange| {
            if let Some((_, list)) = pages.iter_mut().find(|(kind, _)| *kind == page.change) {
                list.add(page, limits.rows);
            }
        };
        each(|after, limit| crawls.diff(older, crawl.id, after, limit), add).await?;
        pages.retain(|(_, list)| list.total > 0);
        trim_evenly(pages.iter_mut().map(|(_, list)| list), limits.rows);

        let scores = crawls.scores(older, crawl.id).await?;
        Ok(Some(Self { previous, scores, new, mended, pages }))
    }

    /// How to get the findings that its lists leave out.
    pub fn all_findings(&self, crawl: &Crawl) -> String {
        format!("`mannerly crawls diff {} {} --findings` lists all.", self.previous.id, crawl.id)
    }
}
