//! Noticing that a site's links name another host in place of its own, as a staging copy's do.

use itertools::Itertools;
use mannerly_formats::Base;
use mannerly_policy::crawl::TargetKind;

use super::link_resolver::LinkResolver;

/// So many links tell enough.
const SAMPLE: usize = 1000;

/// The host that most of the links name, if none names a page of the crawl's own hosts.
pub(super) fn named_instead<'a>(
    resolver: &LinkResolver,
    base: &Base,
    links: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let mut hosts = Vec::new();
    for url in links.take(SAMPLE).filter_map(|link| base.join(link).ok()) {
        let url = resolver.locate(url);
        match resolver.scope.kind_of(&url) {
            Some(TargetKind::Outside) => hosts.extend(url.host_str().map(str::to_owned)),
            Some(_) if url != *base.url() => return None,
            _ => {}
        }
    }
    let half = hosts.len() / 2;
    hosts.into_iter().counts().into_iter().find(|&(_, links)| links > half).map(|(host, _)| host)
}
