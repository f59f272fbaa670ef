//! What follows when an asset or an outside URL redirects.
//!
//! Its destination becomes a target of its own, so that it is requested once for all that lead there.
//! A request that needs the cookies of the way so far is nobody else's, and is made at once.

use mannerly_fetch::{Door, Error};
use mannerly_policy::crawl::PageStatus;

use super::batch::FoundTarget;
use super::link_resolver::LinkResolver;
use super::page_result::PageResult;
use super::pending_page::PendingPage;

pub(super) enum NextHop {
    /// The result is final.
    None,
    /// The result is final, and leads to this.
    NewTarget(FoundTarget),
    /// The result of this request takes its place.
    Request(PendingPage),
}

/// Completes `result` with what its redirects have shown.
pub(super) fn next_hop(
    target: &PendingPage,
    result: &mut PageResult,
    resolver: &LinkResolver,
    door: &Door,
) -> NextHop {
    if let Some(history) = &target.redirects {
        result.hops = u32::try_from(history.hops()).unwrap_or(u32::MAX);
        // They are another URL's.
        result.row.facts = None;
    }
    let Some(history) = result.redirect.take() else { return NextHop::None };
    let url = resolver.normalise(history.url.clone());
    result.row.redirects_to = Some(url.clone());
    let (Some(kind), Some(site)) = (resolver.target_kind(&url), door.governors().site_of(&url))
    else {
        return NextHop::None;
    };
    if history.next_request_is_plain(&url) {
        return NextHop::NewTarget(FoundTarget::after(target, url, kind));
    }
    let limit = door.limits().redirects;
    let dead_end = if !history.next_request_is_new(&url) {
        Error::RedirectLoop
    } else if history.hops() > limit {
        Error::TooManyRedirects(limit)
    } else {
        let &PendingPage { position, key, depth, .. } = target;
        let redirects = Some(history);
        return NextHop::Request(PendingPage {
            kind,
            position,
            key,
            url,
            site,
            depth,
            redirects,
            load: None,
        });
    };
    result.row.status = PageStatus::Failed;
    result.row.error = Some(dead_end.note());
    NextHop::None
}
