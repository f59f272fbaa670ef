//! Reading what people type.

use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Redirect, Response};
use serde::de::DeserializeOwned;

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
    match text.trim() {
        "" => Ok(None),
        text => text.parse().map(Some).map_err(|_| Problem::invalid("invalid_form", mistake)),
    }
}

pub fn connections(text: &str) -> Result<Option<std::num::NonZeroU32>> {
    optional(text, "the connections must be a whole number, 1 or more")
}

pub fn rate(text: &str) -> Result<Option<mannerly_policy::Rate>> {
    optional(text, "write the rate as requests per second, minute or hour, like 5/s or 30/min")
}

pub fn redirect(path: &str) -> Response {
    Redirect::to(path).into_response()
}
