//! `mannerly crawl`

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use mannerly_engine::crawl::{Check, CrawlOptions, Crawls, FailOn, LocalOptions};
use mannerly_policy::Rate;

use super::crawls::gate::GateFlags;
use super::crawls::{foreground, names};
use crate::exit::{CommandError, CommandResult};
use crate::interrupt;
use crate::output::Output;

const NO_START: &str = "name what to crawl, such as example.org or ./public, here or as `url` under \
                        [crawl] in the file of --config";

#[derive(Args)]
pub struct CrawlCommand {
    /// Where to start; without a scheme it is https. A path such as ./public audits that folder [default: `url` under [crawl] in the configuration]
    #[arg(value_name = "URL|FOLDER")]
    url: Option<String>,

    /// The most connections to one site [default: 8]
    #[arg(long, value_name = "N", help_heading = "Pace")]
    connections: Option<NonZeroU32>,
    /// The most requests to one site, like 5, 5/s or 1/min
    #[arg(long, value_name = "RATE", help_heading = "Pace")]
    max_rate: Option<Rate>,
    /// The first wait after a refusal: a 429, or another sign of a rate limit [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, help_heading = "Pace")]
    retry_wait: Option<Duration>,
    /// How many refusals make a page rate_limited [default: 7]
    #[arg(long, value_name = "N", help_heading = "Pace")]
    max_attempts: Option<NonZeroU32>,
    /// The longest wait, whatever the server asks [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, help_heading = "Pace")]
    max_retry_after: Option<Duration>,

    /// The most pages to request [default: 1000000]
    #[arg(long, value_name = "N", help_heading = "Scope")]
    max_pages: Option<NonZeroU64>,
    /// The most links from the start page [default: 100]
    #[arg(long, value_name = "N", help_heading = "Scope")]
    max_depth: Option<u32>,
    /// Follow links to this host too; repeatable
    #[arg(long, help_heading = "Scope")]
    host: Vec<String>,
    /// Follow links to the subdomains of each host, where www.example.org stands for example.org
    #[arg(long, help_heading = "Scope")]
    subdomains: bool,
    /// Crawl only URLs that match, as a whole or by their path; links to others are still checked; repeatable
    #[arg(long, value_name = "REGEX", help_heading = "Scope")]
    include: Vec<String>,
    /// Request no URL that matches; repeatable
    #[arg(long, value_name = "REGEX", help_heading = "Scope")]
    exclude: Vec<String>,
    /// A parameter that makes no new URL, like a session id or 'utm_*', in any letter case; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Scope")]
    ignore_param: Vec<String>,
    /// Ignore this site's robots.txt, with its Crawl-delay; those of other sites still hold
    #[arg(long, help_heading = "Scope")]
    ignore_robots: bool,
    /// Request the URLs that only rel=nofollow links name
    #[arg(long, help_heading = "Scope")]
    follow_nofollow: bool,

    /// Where the folder, or the site that this is a copy of, is published; links there are checked here
    #[arg(long, value_name = "URL", help_heading = "Scope")]
    base_url: Option<String>,
    /// Check the URLs that begin with FROM at TO; repeatable
    #[arg(long, value_name = "FROM=TO", help_heading = "Scope")]
    map: Vec<String>,

    /// Read the pages after their scripts have run, in Chromium
    #[arg(long, help_heading = "Audit")]
    render: bool,
    /// Leave out these checks: assets, outside, fragments
    #[arg(long, value_name = "CHECK,…", value_delimiter = ',', value_parser = names::check, help_heading = "Audit")]
    skip: Vec<Check>,
    /// Drop the findings with this code; with REGEX, only those whose URL matches; repeatable
    #[arg(long, value_name = "CODE[=REGEX]", help_heading = "Audit")]
    ignore: Vec<String>,
    /// Exit with 4 if a page has one of these statuses, or a finding one of these severities: error, warning, unknown
    #[arg(long, value_name = "STATUS|SEVERITY,…", value_delimiter = ',', help_heading = "Audit")]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    gate: GateFlags,

    /// Send this header to the start URL's origin, and nowhere else; repeatable
    #[arg(long, value_name = "NAME: VALUE", help_heading = "Signing in")]
    header: Vec<String>,
    /// Start with the site's cookies from this file, as browsers and curl export it
    #[arg(long, value_name = "FILE", help_heading = "Signing in")]
    cookies: Option<PathBuf>,
    /// Sign in by the form on this page
    #[arg(long, value_name = "URL", help_heading = "Signing in")]
    login: Option<String>,
    /// What to enter in that form; a VALUE of env:NAME is read from the environment; repeatable
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Signing in")]
    login_field: Vec<String>,

    /// Keep the requests and responses in this gzipped WARC file
    #[arg(long, value_name = "FILE")]
    warc: Option<PathBuf>,
}

impl CrawlCommand {
    pub async fn run(self, crawls: &Crawls, out: &mut Output) -> CommandResult {
        let config = crawls.config();
        let (url, paths_start) = match self.url {
            Some(typed) => (typed, Path::new("")),
            None if config.options.url.is_empty() => return Err(CommandError::usage(NO_START)),
            None => (config.options.url.clone(), config.folder.as_path()),
        };
        let mut local = LocalOptions {
            folder: folder_named_by(&url, paths_start),
            base_url: self.base_url,
            warc: self.warc,
            cookies: self.cookies,
        };
        let mut options = CrawlOptions {
            url,
            connections: self.connections,
            max_rate: self.max_rate,
            max_pages: self.max_pages,
            max_depth: self.max_depth,
            host: self.host,
            subdomains: self.subdomains,
            include: self.include,
            exclude: self.exclude,
            ignore_param: self.ignore_param,
            header: self.header,
            ignore_robots: self.ignore_robots,
            retry_wait: self.retry_wait,
            max_attempts: self.max_attempts,
            max_retry_after: self.max_retry_after,
            skip: self.skip,
            ignore: self.ignore,
            follow_nofollow: self.follow_nofollow,
            fail_on: self.fail_on,
            map: self.map,
            render: self.render,
            login: self.login,
            login_field: self.login_field,
        };
        config.complete_command(&mut options, &mut local);
        let gate = self.gate.open(config)?;
        let interrupt = interrupt::token()?;
        let crawler = crawls.start(options, local).await?;
        foreground::run(crawls, crawler, gate, interrupt, out).await
    }
}

/// `example.org` is a site even beside a directory of that name, as a mirror would leave one.
fn folder_named_by(typed: &str, paths_start: &Path) -> Option<PathBuf> {
    if typed.starts_with("file:") {
        return url::Url::parse(typed).ok()?.to_file_path().ok();
    }
    let first = typed.split('/').next().unwrap_or(typed);
    let is_path = typed.starts_with(['.', '/']) && !typed.starts_with("//");
    let may_be_host = first.contains(['.', ':']) || first.is_empty() || first == "localhost";
    let is_folder = is_path || (!may_be_host && paths_start.join(first).is_dir());
    is_folder.then(|| paths_start.join(typed).components().collect())
}
