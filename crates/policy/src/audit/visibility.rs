//! Whether a crawl saw the site at all, or only what stands in front of it.

use serde::{Deserialize, Serialize};
use url::Url;

use super::PageTraits;
use crate::Note;
use crate::crawl::without_placeholder;
use crate::words::count;

/// Beside a sign-in form stand a few pages, such as the terms and a reset of the password.
const PAGES_BESIDE_SIGN_IN: u64 = 20;

/// Counts the HTML pages that a crawl has read.
#[derive(Debug)]
pub struct Visibility {
    is_rendered: bool,
    pub pages: u64,
    shells: u64,
    sign_in_forms: u64,
}

impl Visibility {
    pub fn new(is_rendered: bool) -> Self {
        Self { is_rendered, pages: 0, shells: 0, sign_in_forms: 0 }
    }

    pub fn add(&mut self, page: PageTraits) {
        self.pages += 1;
        self.shells += u64::from(page.is_script_shell);
        self.sign_in_forms += u64::from(page.is_sign_in_form);
    }

    /// Why the crawl is incomplete, if it is. `start` is where the start URL led.
    pub fn blindness(
        &self,
        start: PageTraits,
        start_redirected: bool,
        redirects: u64,
    ) -> Option<Note> {
        let others = self.pages - self.sign_in_forms;
        let is_shut_out = match (start.is_sign_in_form, start_redirected) {
            (true, true) => others <= PAGES_BESIDE_SIGN_IN,
            (true, false) => others <= 1,
            (false, _) => others <= 1 && self.sign_in_forms > 0 && redirects > 0,
        };
        if is_shut_out {
            let advice = "The site led only to its sign-in form, so the results are incomplete. \
                          Sign in with --login and --login-field, or pass the cookies of a \
                          signed-in browser with --cookies.";
            return Some(Note::new("sign_in_form", advice));
        }
        self.script_shells()
    }

    /// The one cause that holds for a folder too.
    pub fn script_shells(&self) -> Option<Note> {
        (self.shells * 2 > self.pages).then(|| {
            let remedy = if self.is_rendered {
                "Their scripts were run, and drew nothing. The findings may name one that failed, \
                 and --skip outside also leaves out those of other sites."
            } else {
                "Use --render to run the scripts."
            };
            let advice = format!(
                "The site is drawn by scripts: {} of {} had nothing to read or follow, so the \
                 results are incomplete. {remedy}",
                self.shells,
                count(self.pages, "page"),
            );
            Note::new("script_shell", advice)
        })
    }
}

/// The hosts that a site names in place of its own, as a staging copy names production.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OtherHosts {
    /// A sitemap that lists no URL of the crawl's hosts, and the host that it does name.
    pub of_sitemap: Option<(Url, String)>,
    /// The same for the links of the start page.
    pub of_start_page: Option<String>,
}

impl OtherHosts {
    pub fn advice(&self, is_folder: bool) -> impl Iterator<Item = Note> {
        let remedy = |host: &str| {
            let copy = format!(
                "If this site is published on {host}, use --base-url with its whole URL there."
            );
            if is_folder {
                copy
            } else {
                format!("{copy} If {host} is a part of it, use --host {host}.")
            }
        };
        let of_sitemap = self.of_sitemap.as_ref().map(|(sitemap, host)| {
            let sitemap = without_placeholder(sitemap.as_str());
            let what = format!("The sitemap {sitemap} names only another host, and added no page.");
            Note::new("sitemap_names_other_host", format!("{what} {}", remedy(host)))
        });
        let of_start_page = self.of_start_page.as_ref().map(|host| {
            let what = "The start page's links name only another host, and none was followed.";
            Note::new("links_name_other_host", format!("{what} {}", remedy(host)))
        });
        of_sitemap.into_iter().chain(of_start_page)
    }
}
