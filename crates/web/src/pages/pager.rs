//! The way on through a long list.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::Part;
use serde::Deserialize;
use url::form_urlencoded;

use super::Frame;

pub const ROWS: usize = 50;

#[derive(Default, Deserialize)]
pub struct Place<T> {
    pub after: Option<T>,
}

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
    pub fn new(frame: &Frame, rows: usize, next: Option<impl Display>) -> Self {
        let query = frame.uri.query().unwrap_or_default();
        let (place, others): (Vec<_>, Vec<_>) =
            form_urlencoded::parse(query.as_bytes()).partition(|(name, _)| name == "after");
        let link = |after: Option<String>| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(&others).extend_pairs(after.map(|after| ("after", after)));
            format!("?{}", query.finish())
        };
        Self {
            first: (!place.is_empty()).then(|| link(None)),
            next: next.map(|next| link(Some(next.to_string()))),
            rows,
            empty: ("Nothing here", ""),
        }
    }

    pub fn of<T>(frame: &Frame, part: &Part<T>) -> Self {
        Self::new(frame, part.items.len(), part.has_more.then_some(part.next))
    }

    /// For a list that goes on after its last row, if it is full.
    pub fn after_last<T, P: Display>(frame: &Frame, rows: &[T], place: fn(&T) -> P) -> Self {
        Self::new(frame, rows.len(), rows.get(ROWS - 1).map(place))
    }

    /// An empty list says what it means, and what to do next.
    pub fn or_else(self, heading: &'static str, hint: &'static str) -> Self {
        Self { empty: (heading, hint), ..self }
    }
}
