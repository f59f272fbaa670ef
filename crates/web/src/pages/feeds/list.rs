use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use mannerly_engine::feeds::{DEFAULT_READER, FeedCondition, FeedSearch, FeedView};
use mannerly_engine::readers::Privacy;
use mannerly_engine::{Engine, Error};
use mannerly_formats::urls;
use mannerly_report::wording::{NumberWords, TimeWords};
use mannerly_store::feeds::FeedId;
use serde::{Deserialize, Serialize};

use crate::extract::Query;
use crate::pages::PageLayout;
use crate::pages::feed_badge::HasFeedBadge;
use crate::pages::flash::Typed;
use crate::pages::form::{self, Form};
use crate::pages::notes::NoteWords;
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

#[derive(Default, Serialize, Deserialize)]
pub struct NewFeed {
    url: String,
}

#[derive(Template)]
#[template(path = "feeds.html")]
struct FeedsPage<'a> {
    search: FeedsQuery,
    feeds: Vec<FeedView>,
    pager: Pager,
    form: NewFeed,
    layout: &'a PageLayout,
}

impl FeedsPage<'_> {
    fn shows(&self, filter: &FeedCondition) -> bool {
        self.search.filter == *filter
    }
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    Query(search): Query<FeedsQuery>,
) -> Result<Response> {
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
    let pager = Pager::new(&layout, found.feeds.len(), found.next).if_empty(heading, hint);
    let form = layout.typed().unwrap_or_default();
    let page = FeedsPage { search, feeds: found.feeds, pager, form, layout: &layout };
    Ok(layout.render("Feeds", &page))
}

pub async fn add(State(engine): State<Engine>, Form(form): Form<NewFeed>) -> impl IntoResponse {
    (Typed::of(&form), form.submit(&engine).await)
}

impl NewFeed {
    async fn submit(&self, engine: &Engine) -> Result<Response> {
        let url = urls::parse_typed(&self.url).map_err(Error::from)?;
        let (feed, _) = engine.subscriptions.add(DEFAULT_READER, url, Privacy::default()).await?;
        Ok(form::redirect(&format!("/feeds/{}", feed.id)))
    }
}
