use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::feeds::{Condition, DEFAULT_READER, FeedSearch, FeedView};
use mannerly_engine::readers::{Import, Privacy};
use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_store::feeds::FeedId;
use serde::Deserialize;

use crate::extract::Query;
use crate::pages::badge::Badged;
use crate::pages::form::{self, Form};
use crate::pages::pager::{Pager, ROWS};
use crate::pages::wording::{Moment, Number, Words};
use crate::pages::{Frame, Page};
use crate::problem::Result;

const FILTERS: [(Condition, &str); 3] =
    [(Condition::Any, "All"), (Condition::Failing, "Failing"), (Condition::Quiet, "Quiet")];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    filter: Condition,
    after: Option<FeedId>,
}

#[derive(Deserialize)]
pub struct NewFeed {
    url: String,
}

#[derive(Template)]
#[template(path = "feeds.html")]
pub(super) struct FeedsPage {
    search: Search,
    feeds: Vec<FeedView>,
    pager: Pager,
    typed: String,
    pub error: Option<String>,
    pub imported: Option<Import>,
    now: Time,
}

impl FeedsPage {
    pub async fn read(engine: &Engine, frame: &Frame, search: Search) -> Result<Self> {
        let wanted =
            FeedSearch { words: search.q.clone(), condition: search.filter, after: search.after };
        let found = engine.feeds.search(wanted, ROWS).await?;
        let (heading, hint) = match (search.q.is_empty(), search.filter) {
            (false, _) => ("No feed matches", "Try fewer words, or a part of the address."),
            (_, Condition::Any) => ("No feeds yet", "Add one by its URL, or import an OPML file."),
            (_, Condition::Failing) => ("No feed is failing", "Choose All to see every feed."),
            (_, Condition::Quiet) => ("No feed is quiet", "Choose All to see every feed."),
        };
        Ok(Self {
            search,
            pager: Pager::new(frame, found.feeds.len(), found.next).or_else(heading, hint),
            feeds: found.feeds,
            typed: String::new(),
            error: None,
            imported: None,
            now: frame.now,
        })
    }

    fn shows(&self, filter: &Condition) -> bool {
        self.search.filter == *filter
    }
}

pub async fn show(
    State(engine): State<Engine>,
    frame: Frame,
    Query(search): Query<Search>,
) -> Result<Page> {
    Ok(frame.around("Feeds", &FeedsPage::read(&engine, &frame, search).await?))
}

pub async fn add(
    State(engine): State<Engine>,
    frame: Frame,
    Form(new): Form<NewFeed>,
) -> Result<Response> {
    let added = async {
        let url = urls::typed(&new.url).map_err(mannerly_engine::Error::from)?;
        let (feed, _) = engine.subscriptions.add(DEFAULT_READER, url, Privacy::default()).await?;
        Ok(format!("/feeds/{}", feed.id))
    };
    form::conclude(added.await, |error| async {
        let page = FeedsPage::read(&engine, &frame, Search::default()).await?;
        Ok(frame.around("Feeds", &FeedsPage { typed: new.url, error: Some(error), ..page }))
    })
    .await
}
