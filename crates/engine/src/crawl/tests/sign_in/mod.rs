//! Crawls of a site that is only for its members.

mod club;
mod cookie_file;
mod form;
mod public_pages;
mod signing_out;

use club::*;
use tempfile::NamedTempFile;

use super::*;
use crate::crawl::LocalOptions;

fn login() -> Value {
    json!({"login": "/door", "login_field": ["user=me", "pw=right"]})
}

fn failure(crawl: &Crawl) -> String {
    assert_eq!(crawl.state, CrawlState::Failed, "{crawl:?}");
    let error = crawl.error.as_ref().unwrap();
    format!("{}: {error}", error.code)
}

/// Every page is `ok`, and none is the form.
async fn assert_whole(audit: &Audit, crawl: &Crawl) {
    assert_eq!(
        (crawl.state, crawl.pages.ok),
        (CrawlState::Finished, PAGES as u64 + 1),
        "{crawl:?}"
    );
    assert_eq!(crawl.pages.total(), crawl.pages.ok);
    assert!(audit.pages(crawl).await.values().all(|page| page.bytes != Some(FORM.len() as u64)));
}

fn export(file: &NamedTempFile, cookie: &str) {
    let line = format!("example.org\tFALSE\t/\tTRUE\t0\t{}\n", cookie.replace('=', "\t"));
    std::fs::write(file, line + "other.example\tFALSE\t/\tFALSE\t0\ttheirs\t1\n").unwrap();
}

async fn crawl_with_cookies(audit: &Audit, file: &NamedTempFile, mut options: Value) -> Crawl {
    options.as_object_mut().unwrap().entry("url").or_insert(HOME.into());
    let local = LocalOptions { cookies: Some(file.path().into()), ..LocalOptions::default() };
    let crawler = audit.engine.crawls.start(serde_json::from_value(options).unwrap(), local).await;
    audit.finish(crawler.unwrap()).await
}
