//! The buttons of a crawl's page.

use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{CrawlId, CrawlOptions};
use serde::Deserialize;

use super::schedules;
use crate::named_crawl::NamedCrawl;
use crate::pages::flash::Flash;
use crate::pages::form::{self, Form};
use crate::pages::sites::overrides;
use crate::problem::{Problem, Result};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum CrawlAction {
    Cancel,
    Resume,
    Again,
    Delete,
    Schedule {
        every: String,
        #[serde(default)]
        keep: String,
    },
}

pub async fn act(
    State(engine): State<Engine>,
    NamedCrawl(id): NamedCrawl,
    Form(action): Form<CrawlAction>,
) -> Result<Response> {
    let crawl = match action {
        CrawlAction::Cancel => engine.crawls.cancel(id).await?,
        CrawlAction::Resume => engine.crawls.resume(id).await?,
        CrawlAction::Again => engine.crawls.queue(options_again(&engine, id).await?).await?,
        CrawlAction::Delete => {
            engine.crawls.remove(id).await?;
            return Ok(Flash::done(format!("Crawl {id} is deleted.")).on("/crawls"));
        }
        CrawlAction::Schedule { every, keep } => {
            return schedules::add(&engine, options_again(&engine, id).await?, &every, &keep).await;
        }
    };
    Ok(form::redirect(&format!("/crawls/{}", crawl.id)))
}

/// A crawl's own limits win over its site's, so any that exceed the site's are dropped here.
async fn options_again(engine: &Engine, id: CrawlId) -> Result<CrawlOptions> {
    if engine.crawls.get(id).await?.folder.is_some() {
        let why = "a folder is audited on the command line, with `mannerly crawl ./FOLDER`";
        return Err(Problem::invalid("folder_crawl", why));
    }
    let mut options = engine.crawls.options(id).await?;
    if let Some(site) = engine.door().governors().site_of(&options.check()?) {
        overrides::take_above(&mut options, engine.sites.settings(&site).await?);
    }
    Ok(options)
}
