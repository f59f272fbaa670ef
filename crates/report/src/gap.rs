//! Why a crawl does not speak for the whole site. No report of such a crawl may look clean.

use mannerly_engine::crawl::{Crawl, CrawlState};

use crate::wording::{NumberWords, Sentences};

pub struct Gap {
    pub heading: &'static str,
    /// It may quote others' text, and has commands in backticks.
    pub explanation: String,
}

impl Gap {
    pub fn of(crawl: &Crawl) -> Option<Self> {
        let resume = format!("`mannerly crawls resume {}` goes on with it.", crawl.id);
        let stopped = format!("It stopped before its findings were worked out. {resume}");
        let (heading, explanation) = match crawl.state {
            CrawlState::Queued => {
                ("The crawl is queued", "Its findings are worked out when it ends.".to_owned())
            }
            CrawlState::Running => (
                "The crawl is still running",
                "Its findings are worked out when it ends.".to_owned(),
            ),
            CrawlState::Interrupted => ("The crawl was interrupted", stopped),
            CrawlState::Cancelled => ("The crawl was cancelled", stopped),
            CrawlState::Failed => {
                let cause = crawl.error.as_ref().map(|error| error.message.sentence());
                ("The crawl failed", cause.unwrap_or(resume))
            }
            CrawlState::Finished | CrawlState::GaveUp => return Self::of_ended(crawl),
        };
        Some(Self { heading, explanation })
    }

    fn of_ended(crawl: &Crawl) -> Option<Self> {
        const INCOMPLETE: &str = "The crawl is incomplete";

        let kept = crawl.pages.out_of_reach();
        let (heading, explanation) = if !crawl.is_reviewed {
            let why = "An earlier release stored it, without findings. Crawl again to get them.";
            ("The crawl has no findings worked out", why.to_owned())
        } else if kept > 0 {
            let pages = kept.of("page");
            (INCOMPLETE, format!("The site kept {pages} from it, so there may be more to fix."))
        } else if crawl.incomplete || crawl.state == CrawlState::GaveUp {
            let why = "It did not see the whole site, so there may be more to fix. The advice \
                       says why.";
            (INCOMPLETE, why.to_owned())
        } else if crawl.score.is_none() {
            ("No page was tested", "The crawl could read no HTML page.".to_owned())
        } else {
            return None;
        };
        Some(Self { heading, explanation })
    }
}
