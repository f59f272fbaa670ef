//! The crawls and schedules whose own limits win over lower ones of their site.

use mannerly_engine::Engine;
use mannerly_engine::crawl::{Crawl, CrawlOptions};
use mannerly_policy::Site;
use mannerly_policy::governor::SiteSettings;
use mannerly_report::wording::NumberWords;

use crate::pages::crawls::schedules;
use crate::problem::Result;

pub struct Override {
    pub name: String,
    /// Of the page where it can be stopped.
    pub path: String,
    pub limits: String,
}

/// `crawls` are those of `site`.
pub async fn find(engine: &Engine, site: &Site, crawls: &[Crawl]) -> Result<Vec<Override>> {
    let governors = engine.door().governors();
    let settings = governors.settings(site);
    let mut found = Vec::new();
    for Crawl { id, .. } in crawls.iter().filter(|crawl| crawl.state.is_active()) {
        if let Some(limits) = above(&engine.crawls.options(*id).await?, settings) {
            found.push(Override {
                name: format!("Crawl {id}"),
                path: format!("/crawls/{id}"),
                limits,
            });
        }
    }
    for schedule in schedules::all(engine).await? {
        if let Some(limits) = above(&schedule.options, settings)
            && schedule
                .options
                .check()
                .is_ok_and(|url| governors.site_of(&url).as_ref() == Some(site))
        {
            let name = format!("The schedule of {}", schedule.url);
            found.push(Override { name, path: "/crawls#schedules".to_owned(), limits });
        }
    }
    Ok(found)
}

/// The limits of `own` that are higher than those of the site, in words.
pub fn above(own: &CrawlOptions, site: SiteSettings) -> Option<String> {
    let limits = take_above(&mut own.clone(), site);
    (!limits.is_empty()).then(|| limits.join(" and "))
}

/// Removes those limits, so that the site's hold, and returns each in words.
pub fn take_above(own: &mut CrawlOptions, site: SiteSettings) -> Vec<String> {
    let connections =
        own.connections.take_if(|own| site.connections.is_some_and(|most| own.get() > most));
    let rate = own.max_rate.take_if(|own| site.max_rate.is_some_and(|most| *own > most));
    let connections = connections.map(|own| own.get().of("connection"));
    connections.into_iter().chain(rate.map(|own| format!("a rate of {own}"))).collect()
}
