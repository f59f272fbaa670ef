use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::feeds::{DEFAULT_READER, FeedCondition, FeedSearch, FeedView};
use mannerly_engine::readers::{Import, Privacy};
use mannerly_formats::urls;
use mannerly_report::wording::{NumberWords, Sentences, TimeWords};
use mannerly_store::feeds::FeedId;
use serde::Deserialize;

use crate::extract::Query;
use crate::pages::PageLayout;
use crate::pages::feed_badge::HasFeedBadge;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

const FILTERS: [(FeedCondition, &str); 3] = [
    (FeedCondition::Any, "All"),
    (FeedCondition::Failing, "Failing"),
    (FeedCondition::Quiet, "Quiet"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FeedsQuery {
    q: String,
    filter: FeedCondition,
    after: Option<FeedId>,
}

#[derive(Deserialize)]
pub struct NewFeed {
    url: String,
}

#[derive(Template)]
#[template(path = "feeds.html")]
pub(super) struct FeedsPage<'a> {
    search: FeedsQuery,
    feeds: Vec<FeedView>,
    pager: Pager,
    typed: String,
    pub imported: Option<Import>,
    layout: &'a PageLayout,
}

impl<'a> FeedsPage<'a> {
    pub async fn read(engine: &Engine, layout: &'a PageLayout, search: FeedsQuery) -> Result<Self> {
        let wanted =
            FeedSearch { words: search.q.clone(), condition: search.filter, after: search.after };
        let found = engine.feeds.search(wanted, ROWS).await?;
        let (heading, hint) = match search.filter {
            _ if !search.q.is_empty() => {
                ("No feed matches", "Try fewer words, or a part of the address.")
            }
            FeedCondition::Any => ("No feeds yet", "Add one by its URL, or import an OPML file."),
            FeedCondition::Failing => ("No feed is failing", "Choose All to see every feed."),
            FeedCondition::Quiet => ("No feed is quiet", "Choose All to see every feed."),
        };
        Ok(Self {
            search,
            pager: Pager::new(layout, found.feeds.len(), found.next).if_empty(heading, hint),
            feeds: found.feeds,
            typed: String::new(),
            imported: None,
            layout,
        })
    }

    fn shows(&self, filter: &FeedCondition) -> bool {
        self.search.filter == *filter
    }
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Query(search): Query<FeedsQuery>,
) -> Result<Response> {
    Ok(layout.render("Feeds", &FeedsPage::read(&engine, &layout, search).await?))
}

pub async fn add(
    State(engine): State<Engine>,
    layout: PageLayout,
    Form(new): Form<NewFeed>,
) -> Result<Response> {
    let added = match urls::parse_typed(&new.url) {
        Ok(url) => engine.subscriptions.add(DEFAULT_READER, url, Privacy::default()).await,
        Err(error) => Err(error.into()),
    };
    let layout = match added {
        Ok((feed, _)) => return form::redirect(&format!("/feeds/{}", feed.id)),
        Err(error) => layout.with_error(error)?,
    };
    let page = FeedsPage::read(&engine, &layout, FeedsQuery::default()).await?;
    Ok(layout.render("Feeds", &FeedsPage { typed: new.url, ..page }))
}
