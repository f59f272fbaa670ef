//! The links to the first and the next page of a long list.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::Part;
use url::form_urlencoded;

use super::PageLayout;

pub const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "parts/pager.html")]
pub struct Pager {
    first: Option<String>,
    next: Option<String>,
    rows: usize,
    /// What to say if there is no row at all.
    empty: (&'static str, &'static str),
}

impl HtmlSafe for Pager {}

impl Pager {
    pub fn new(layout: &PageLayout, rows: usize, next: Option<impl Display>) -> Self {
        let query = layout.uri.query().unwrap_or_default();
        let (cursor, others): (Vec<_>, Vec<_>) =
            form_urlencoded::parse(query.as_bytes()).partition(|(name, _)| name == "after");
        let link = |after: Option<String>| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(&others).extend_pairs(after.map(|after| ("after", after)));
            format!("?{}", query.finish())
        };
        Self {
            first: (!cursor.is_empty()).then(|| link(None)),
            next: next.map(|next| link(Some(next.to_string()))),
            rows,
            empty: ("Nothing here", ""),
        }
    }

    pub fn of<T>(layout: &PageLayout, part: &Part<T>) -> Self {
        Self::new(layout, part.items.len(), part.has_more.then_some(part.next))
    }

    /// An empty list says what it means, and what to do next.
    pub fn if_empty(self, heading: &'static str, hint: &'static str) -> Self {
        Self { empty: (heading, hint), ..self }
    }
}
