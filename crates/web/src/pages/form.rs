//! Reading what people type.

use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::de::DeserializeOwned;

use super::Page;
use crate::app::App;
use crate::payload::Payload;
use crate::problem::{Problem, Result};

/// Its fields should be text, so that a form with a mistake can be shown again as it was typed.
pub struct Form<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Form<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let Payload(body) = Payload::from_request(request, app).await?;
        let fields = serde_urlencoded::from_bytes(&body);
        fields.map(Self).map_err(|error| Problem::invalid("invalid_form", error))
    }
}

/// A field that may be left empty.
pub fn optional<T: FromStr>(text: &str, mistake: impl Display) -> Result<Option<T>> {
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    text.map(str::parse).transpose().map_err(|_| Problem::invalid("invalid_form", mistake))
}

pub fn connections(text: &str) -> Result<Option<std::num::NonZeroU32>> {
    optional(text, "the connections must be a whole number, 1 or more")
}

pub fn rate(text: &str) -> Result<Option<mannerly_policy::Rate>> {
    optional(text, "write the rate as requests per second, minute or hour, like 5/s or 30/min")
}

/// Goes on to the path that a form's action gave, or shows the form again with the mistake.
pub async fn conclude<F: Future<Output = Result<Page>>>(
    done: Result<String>,
    again: impl FnOnce(String) -> F,
) -> Result<Response> {
    match done {
        Ok(path) => Ok(Redirect::to(&path).into_response()),
        Err(problem) if problem.status >= StatusCode::INTERNAL_SERVER_ERROR => Err(problem),
        Err(mistake) => Ok(again(mistake.detail).await?.into_response()),
    }
}
