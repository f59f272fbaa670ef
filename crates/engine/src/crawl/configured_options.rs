//! How a crawl's own options and those of the configuration combine.

use itertools::Itertools;
use mannerly_formats::urls;
use url::Url;

use super::{CrawlConfig, CrawlOptions, LocalOptions};

impl CrawlConfig {
    /// Adds what holds for every crawl, whoever starts it. Doing it twice changes nothing more.
    ///
    /// `site_has_rate`: the site has a `max_rate` of its own, which wins over the section's.
    pub(super) fn complete(&self, own: CrawlOptions, site_has_rate: bool) -> CrawlOptions {
        let file = self.options.clone();
        let file_rate = if site_has_rate { None } else { file.max_rate };
        CrawlOptions {
            max_rate: own.max_rate.or(file_rate),
            max_pages: own.max_pages.or(file.max_pages),
            max_depth: own.max_depth.or(file.max_depth),
            retry_wait: own.retry_wait.or(file.retry_wait),
            max_attempts: own.max_attempts.or(file.max_attempts),
            max_retry_after: own.max_retry_after.or(file.max_retry_after),

            subdomains: own.subdomains || file.subdomains,
            ignore_robots: own.ignore_robots || file.ignore_robots,
            follow_nofollow: own.follow_nofollow || file.follow_nofollow,
            render: own.render || file.render,

            host: joined(own.host, file.host),
            exclude: joined(own.exclude, file.exclude),
            ignore_param: joined(own.ignore_param, file.ignore_param),
            skip: joined(own.skip, file.skip),
            ignore: joined(own.ignore, file.ignore),
            map: joined_by_name(own.map, &file.map, '='),

            // Adding to these could never narrow a crawl, or ease its gate.
            include: if own.include.is_empty() { file.include } else { own.include },
            fail_on: if own.fail_on.is_empty() { file.fail_on } else { own.fail_on },

            url: own.url,
            connections: own.connections,
            header: own.header,
            login: own.login,
            login_field: own.login_field,
        }
    }

    /// Adds what holds only for a command: files, and the credentials for the section's own site.
    pub fn complete_command(&self, options: &mut CrawlOptions, local: &mut LocalOptions) {
        if local.folder.is_some() {
            local.base_url = local.base_url.take().or(self.local.base_url.clone());
            return;
        }
        let Ok(start) = options.typed_url() else { return };
        local.warc = local.warc.take().or(self.local.warc.clone());
        if local.base_url.is_none() && self.is_copy_of_base(&start) {
            local.base_url = self.local.base_url.clone();
        }
        if self.options.typed_url().is_ok_and(|named| named.origin() == start.origin()) {
            self.add_credentials(options, local);
        } else if let Some(key) = self.credentials_key() {
            let origin = start.origin().ascii_serialization();
            tracing::warn!(
                "`{key}` of [crawl] is not used: {origin} is not the origin of its `url`"
            );
        }
    }

    /// A start deep in a site does not stand for the base, whose links would be sought beneath it.
    fn is_copy_of_base(&self, start: &Url) -> bool {
        let base = self.local.base_url.as_deref().map(urls::parse_typed_whole);
        let Some(Ok(base)) = base else { return false };
        let is_named = self.options.typed_url().is_ok_and(|named| named == *start);
        start.origin() != base.origin() && (is_named || ["/", base.path()].contains(&start.path()))
    }

    fn add_credentials(&self, options: &mut CrawlOptions, local: &mut LocalOptions) {
        let file = &self.options;
        options.header = joined_by_name(options.header.clone(), &file.header, ':');
        local.cookies = local.cookies.take().or(self.local.cookies.clone());
        // The file's password is not for a form that a flag names in place of the file's.
        if options.login.is_none() || file.login.is_none() || options.login == file.login {
            options.login = options.login.take().or(file.login.clone());
            options.login_field =
                joined_by_name(options.login_field.clone(), &file.login_field, '=');
        }
    }
}

fn joined<T: PartialEq>(mut own: Vec<T>, file: Vec<T>) -> Vec<T> {
    for item in file {
        if !own.contains(&item) {
            own.push(item);
        }
    }
    own
}

/// Each item is a name, the separator and a value. An own one replaces the file's of that name.
fn joined_by_name(mut own: Vec<String>, file: &[String], separator: char) -> Vec<String> {
    let name = |item: &String| item.split(separator).next().unwrap_or(item).trim().to_lowercase();
    let given = own.iter().map(name).collect_vec();
    own.extend(file.iter().filter(|item| !given.contains(&name(item))).cloned());
    own
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(keys: &str) -> CrawlConfig {
        toml::from_str(keys).unwrap()
    }

    #[test]
    fn the_files_rate_gives_way_to_a_sites_own() {
        let config = config("max_rate = 50");
        assert!(config.complete(CrawlOptions::default(), false).max_rate.is_some());
        assert!(config.complete(CrawlOptions::default(), true).max_rate.is_none());
    }

    #[test]
    fn the_files_password_goes_to_the_files_form_alone() {
        let config = config(
            "url = 'https://e.org'\nlogin = 'https://e.org/in'\nlogin_field = ['user=a', 'pass=b']",
        );
        let fields = |url: &str, login: Option<&str>| {
            let mut options = CrawlOptions {
                url: url.to_owned(),
                login: login.map(str::to_owned),
                login_field: vec!["user=c".to_owned()],
                ..CrawlOptions::default()
            };
            config.complete_command(&mut options, &mut LocalOptions::default());
            options.login_field
        };
        assert_eq!(fields("e.org/docs", None), ["user=c", "pass=b"]);
        assert_eq!(fields("e.org", Some("https://e.org/other")), ["user=c"]);
        assert_eq!(fields("http://e.org", None), ["user=c"]);
    }
}
