//! Which sites share a governor.

use std::collections::{BTreeSet, HashMap};

use crate::Site;

/// Domains behind one limiter, and platforms whose subdomains count as one site.
#[derive(Debug, Clone, Default)]
pub struct Groups {
    /// For each domain that shares another site's governor, that site.
    leaders: HashMap<Site, Site>,
    /// Platform suffixes that the configuration names.
    configured: BTreeSet<Site>,
    /// Platform suffixes that have a setting now.
    with_settings: BTreeSet<Site>,
}

#[derive(Debug, thiserror::Error)]
#[error("{site} is part of {platform}, and both stand under [sites]; keep one of them")]
pub struct OverlapError {
    site: Site,
    platform: Site,
}

impl Groups {
    /// `sections` are the sites that the configuration has settings for.
    pub fn new<'a>(
        sections: impl IntoIterator<Item = &'a Site>,
        leaders: HashMap<Site, Site>,
    ) -> Result<Self, OverlapError> {
        let mut named: BTreeSet<Site> = sections.into_iter().cloned().collect();
        named.extend(leaders.keys().cloned());
        for site in &named {
            if let Some(platform) = site.platforms().find(|platform| named.contains(platform)) {
                return Err(OverlapError { site: site.clone(), platform });
            }
        }
        named.retain(Site::is_platform_suffix);
        Ok(Self { leaders, configured: named, with_settings: BTreeSet::new() })
    }

    /// The site whose governor watches over `site`, which may be itself.
    pub fn site_of(&self, site: &Site) -> Site {
        let site = self.platform_of(site);
        match self.leaders.get(&site) {
            Some(leader) => self.platform_of(leader),
            None => site,
        }
    }

    /// Says whether that changed which sites belong together.
    pub fn set_has_settings(&mut self, site: &Site, has_settings: bool) -> bool {
        if !site.is_platform_suffix() || self.configured.contains(site) {
            return false;
        }
        if has_settings {
            self.with_settings.insert(site.clone())
        } else {
            self.with_settings.remove(site)
        }
    }

    /// The suffixes whose subdomains are one site, in order.
    pub fn platforms(&self) -> Vec<Site> {
        self.configured.union(&self.with_settings).cloned().collect()
    }

    pub fn leaders(&self) -> &HashMap<Site, Site> {
        &self.leaders
    }

    fn platform_of(&self, site: &Site) -> Site {
        let mut widest = site.clone();
        // This runs for every link of a crawl, and most operators group no platform.
        if self.configured.is_empty() && self.with_settings.is_empty() {
            return widest;
        }
        for platform in site.platforms() {
            if self.configured.contains(&platform) || self.with_settings.contains(&platform) {
                widest = platform;
            }
        }
        widest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(name: &str) -> Site {
        name.parse().unwrap()
    }

    fn site_of(groups: &Groups, name: &str) -> String {
        groups.site_of(&site(name)).to_string()
    }

    #[test]
    fn a_setting_on_a_platform_gathers_its_subdomains_until_it_is_cleared() {
        let mut groups = Groups::default();
        assert!(groups.set_has_settings(&site("blogspot.com"), true));
        assert!(!groups.set_has_settings(&site("blogspot.com"), true));
        assert_eq!(site_of(&groups, "www.ann.blogspot.com"), "blogspot.com");
        assert_eq!(site_of(&groups, "notblogspot.com"), "notblogspot.com");
        assert_eq!(site_of(&groups, "ann.github.io"), "ann.github.io");
        assert!(groups.set_has_settings(&site("blogspot.com"), false));
        assert_eq!(site_of(&groups, "www.ann.blogspot.com"), "ann.blogspot.com");
    }

    #[test]
    fn a_setting_on_any_other_name_gathers_nothing() {
        let mut groups = Groups::default();
        groups.set_has_settings(&site("blogspot.com"), true);
        for (name, below) in [("com", "example.com"), ("amazonaws.com", "a.s3.amazonaws.com")] {
            assert!(!groups.set_has_settings(&site(name), true));
            assert_eq!(site_of(&groups, below), below);
        }
    }

    #[test]
    fn a_platform_may_join_a_group_or_take_one_in() {
        let leaders = [("blogspot.com", "blogger.com"), ("ann.example", "ann.github.io")];
        let leaders = leaders.map(|(domain, leader)| (site(domain), site(leader)));
        let mut groups = Groups::new([], leaders.into()).unwrap();
        assert!(!groups.set_has_settings(&site("blogspot.com"), false));
        assert_eq!(site_of(&groups, "ann.blogspot.com"), "blogger.com");
        groups.set_has_settings(&site("github.io"), true);
        assert_eq!(site_of(&groups, "ann.example"), "github.io");
    }
}
