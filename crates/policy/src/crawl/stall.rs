//! When a crawl must stop waiting for its shallowest pages.

/// Both are short of what makes a site's governor give up.
const MOST_REFUSALS: u64 = 12;
const MOST_LOST_PAGES: u32 = 2;

/// What a site has refused since it last gave a page.
///
/// Near a limit, deeper pages wait for shallower ones. But if all of those are pages that are
/// always refused, the site would seem to answer nothing, and be given up.
#[derive(Debug, Default)]
pub struct Stall {
    refusals: u64,
    lost_pages: u32,
}

impl Stall {
    /// A page was refused to the end.
    pub fn lose_page(&mut self) {
        self.lost_pages += 1;
    }

    /// Counts the refusals of lone requests, and says whether to let deeper pages go now.
    pub fn needs_other_pages(&mut self, refusals: u64) -> bool {
        self.refusals += refusals;
        if self.refusals < MOST_REFUSALS && self.lost_pages < MOST_LOST_PAGES {
            return false;
        }
        *self = Self::default();
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twelve_refusals_or_two_lost_pages_end_the_wait_once() {
        let mut stall = Stall::default();
        assert_eq!([11, 1, 1].map(|more| stall.needs_other_pages(more)), [false, true, false]);
        stall.lose_page();
        assert!(!stall.needs_other_pages(0));
        stall.lose_page();
        assert!(stall.needs_other_pages(0));
    }
}
