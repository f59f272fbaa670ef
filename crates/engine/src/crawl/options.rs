use std::num::{NonZeroU32, NonZeroU64};
use std::path::Path;
use std::time::Duration;

use http::HeaderMap;
use mannerly_formats::urls;
use mannerly_policy::audit::{Check, FailOn, Ignored, route_in};
use mannerly_policy::crawl::{CrawlScope, ScopeRules, UrlMap};
use mannerly_policy::{Note, Rate};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::session::SignInOptions;
use crate::{Error, Result, given_headers};

/// What to crawl, and how. Only `url` is needed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CrawlOptions {
    #[schema(example = "https://www.example.com/")]
    pub url: String,
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub connections: Option<NonZeroU32>,
    pub max_rate: Option<Rate>,
    #[schema(value_type = Option<u64>, minimum = 1)]
    pub max_pages: Option<NonZeroU64>,
    pub max_depth: Option<u32>,
    /// More hosts to follow links to.
    #[serde(default, alias = "hosts", deserialize_with = "one_or_many")]
    pub host: Vec<String>,
    #[serde(default)]
    pub subdomains: bool,
    /// Regular expressions, of which a URL must match one.
    #[serde(default, deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub exclude: Vec<String>,
    /// Parameters that make no new URL, such as a session id.
    #[serde(default, alias = "ignore_params", deserialize_with = "one_or_many")]
    pub ignore_param: Vec<String>,
    /// `Name: value`, sent to the origin of `url` only.
    #[serde(default, alias = "headers", deserialize_with = "one_or_many")]
    pub header: Vec<String>,
    #[serde(default)]
    pub ignore_robots: bool,
    #[serde(default, with = "humantime_serde")]
    #[schema(value_type = Option<String>, example = "1s")]
    pub retry_wait: Option<Duration>,
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub max_attempts: Option<NonZeroU32>,
    #[serde(default, with = "humantime_serde")]
    #[schema(value_type = Option<String>, example = "5m")]
    pub max_retry_after: Option<Duration>,
    /// The checks to leave out.
    #[serde(default)]
    pub skip: Vec<Check>,
    /// The findings to leave out, each as `CODE` or `CODE=REGEX`.
    #[serde(default, deserialize_with = "one_or_many")]
    pub ignore: Vec<String>,
    #[serde(default)]
    pub follow_nofollow: bool,
    /// The statuses and severities for which a command that runs this crawl exits with 4.
    #[serde(default)]
    pub fail_on: Vec<FailOn>,
    /// Each is `FROM=TO`: the URLs that begin with FROM are checked at TO.
    #[serde(default, deserialize_with = "one_or_many")]
    pub map: Vec<String>,
    /// Read the pages after their scripts have run, in Chromium.
    #[serde(default)]
    pub render: bool,
    /// The page with the site's sign-in form.
    pub login: Option<String>,
    /// What to enter there, each as `NAME=VALUE`.
    #[serde(default, deserialize_with = "one_or_many")]
    pub login_field: Vec<String>,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum OneOrMany {
        One(String),
        Many(Vec<String>),
    }
    Ok(match OneOrMany::deserialize(from)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}

impl CrawlOptions {
    /// Checks every option, and returns the start URL as the inventory will spell it.
    pub fn check(&self) -> Result<Url> {
        let start = self.start_url()?;
        self.scope(&start)?;
        self.headers()?;
        self.ignored_findings()?;
        self.url_map()?;
        Ok(start)
    }

    /// As the inventory spells it. The other options are not checked.
    pub fn start_url(&self) -> Result<Url> {
        Ok(self.in_inventory(self.typed_url()?, &self.url))
    }

    /// As the inventory spells `url`, which was read from `typed`.
    pub(super) fn in_inventory(&self, url: Url, typed: &str) -> Url {
        let mut url = urls::normalise(url, &self.ignored_parameters());
        let fragment = typed.trim().split_once('#').map(|(_, fragment)| fragment);
        if self.render {
            url.set_fragment(fragment.and_then(route_in));
        }
        url
    }

    /// With its credentials.
    pub(super) fn typed_url(&self) -> Result<Url> {
        Ok(urls::parse_typed_whole(&self.url)?)
    }

    pub(super) fn scope(&self, start_url: &Url) -> Result<CrawlScope> {
        let rules = ScopeRules {
            hosts: listed(&self.host).collect(),
            subdomains: self.subdomains,
            include: self.include.iter().cloned().collect(),
            exclude: self.exclude.iter().cloned().collect(),
        };
        CrawlScope::new(start_url, &rules)
            .map_err(|error| Error::Invalid(Note::new("bad_scope", error.to_string())))
    }

    pub(super) fn url_map(&self) -> Result<UrlMap> {
        let pair = |rule: &String| {
            let (from, to) = rule.split_once('=').ok_or("it has no =".to_owned())?;
            let parse = |text| urls::parse_typed_whole(text).map_err(|error| error.to_string());
            let to = match parse(&self.url)?.join(to.trim()) {
                Ok(on_site) if to.trim().starts_with(['/', '.']) => on_site,
                _ => parse(to)?,
            };
            Ok((urls::normalise(parse(from)?, &[]), urls::normalise(to, &[])))
        };
        let pairs: Result<Vec<_>, String> = self.map.iter().map(pair).collect();
        pairs.map(|pairs| UrlMap::new(&pairs)).map_err(|cause| {
            let example = "https://example.org=http://localhost:8000";
            let why = format!("a value of --map cannot be read: {cause}; write one like {example}");
            Error::Invalid(Note::new("bad_map", why))
        })
    }

    /// In one order and case, so that two crawls can be compared.
    pub(super) fn ignored_parameters(&self) -> Vec<String> {
        let mut names: Vec<_> = listed(&self.ignore_param).collect();
        names.sort();
        names.dedup();
        names
    }

    pub(super) fn left_out(&self) -> Vec<Check> {
        Check::ALL.iter().copied().filter(|check| self.skip.contains(check)).collect()
    }

    pub(super) fn ignored_findings(&self) -> Result<Ignored> {
        Ignored::new(&self.ignore)
            .map_err(|error| Error::Invalid(Note::new("bad_ignore", error.to_string())))
    }

    /// Whether `--header` or the URL holds any.
    pub(super) fn has_credentials(&self) -> bool {
        !self.header.is_empty() || self.typed_url().is_ok_and(|url| urls::has_login(&url))
    }

    pub(super) fn sign_in<'a>(
        &'a self,
        cookie_file: Option<&'a Path>,
    ) -> Result<SignInOptions<'a>> {
        let (login, fields) = (self.login.as_deref(), &self.login_field);
        Ok(SignInOptions { start_url: self.typed_url()?, login, fields, cookie_file })
    }

    /// As [`CrawlOptions::check`], for a crawl that a service is to run.
    pub(super) fn check_for_service(&self) -> Result<Url> {
        let start = self.check()?;
        self.sign_in(None)?.check_for_service()?;
        Ok(start)
    }

    pub(super) fn headers(&self) -> Result<HeaderMap> {
        given_headers::checked(self.header.iter().map(|line| given_headers::split(line)))
    }
}

/// Names may also be given as one list with commas.
fn listed(values: &[String]) -> impl Iterator<Item = String> {
    let names = values.iter().flat_map(|value| value.split(',')).map(str::trim);
    names.filter(|name| !name.is_empty()).map(str::to_lowercase)
}
