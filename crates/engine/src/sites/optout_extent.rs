//! How much of a site is opted out. An opt-out may name just one of its hosts.

use std::collections::HashMap;

use mannerly_fetch::Error;
use mannerly_policy::Site;
use mannerly_store::{Result, crawls, feeds};
use url::Url;

use crate::feeds::FeedTransaction;

/// How many feeds of a site, and how many of all crawls, are searched for a host that is open.
const URLS_SEARCHED: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OptOutExtent {
    Whole,
    /// These domains, under which are all of the site's feeds and crawls.
    KnownHosts(Vec<String>),
    /// These domains, while feeds or crawls are on other hosts too.
    Part(Vec<String>),
}

/// Sites that no opt-out touches are left out.
pub(super) fn read(tx: &FeedTransaction, sites: Vec<Site>) -> Result<HashMap<Site, OptOutExtent>> {
    let governors = tx.door.governors();
    let mut beneath = HashMap::<Site, Vec<String>>::new();
    tx.door.for_each_optout(|domain| {
        let site = domain.parse().map(|site| governors.group(&site));
        if let Ok(site) = site
            && sites.contains(&site)
        {
            beneath.entry(site).or_default().push(domain.to_owned());
        }
    });
    let mut crawled = Vec::new();
    if !beneath.is_empty() {
        crawled = crawls::list(tx, 0, URLS_SEARCHED)?.items;
    }

    let is_opted_out = |url: &Url| matches!(tx.door.check(url), Err(Error::OptedOut { .. }));
    let mut extents = HashMap::new();
    for site in sites {
        if Url::parse(&format!("https://{site}/")).is_ok_and(|home| is_opted_out(&home)) {
            extents.insert(site, OptOutExtent::Whole);
        } else if let Some(mut domains) = beneath.remove(&site) {
            domains.sort();
            let feeds = feeds::due::urls(tx, &site, URLS_SEARCHED)?;
            let crawls = crawled.iter().map(|crawl| &crawl.url);
            let crawls = crawls.filter(|url| governors.site_of(url).as_ref() == Some(&site));
            let extent = if feeds.iter().chain(crawls).all(is_opted_out) {
                OptOutExtent::KnownHosts(domains)
            } else {
                OptOutExtent::Part(domains)
            };
            extents.insert(site, extent);
        }
    }
    Ok(extents)
}
