//! Extractors whose errors name the cause.

use axum::extract::path::ErrorKind;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::{ACCEPT, AsHeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use mannerly_policy::words;
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use url::form_urlencoded;

use crate::app::App;
use crate::payload::Payload;
use crate::problem::{Problem, Result};

/// A JSON object, whatever the request calls its type: `curl -d` calls it a form.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> Json<T> {
    pub fn parse(body: &[u8]) -> Result<Self> {
        let text = json_text(body);
        let text = if text.is_empty() { b"{}" } else { text };
        if !text.starts_with(b"{") {
            return Err(broken_json("it does not start with `{`"));
        }
        let mut reader = serde_json::Deserializer::from_slice(text);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            if error.inner().is_data() {
                Problem::invalid("invalid_body", words::plain_types(&error.to_string()))
            } else {
                broken_json(error.inner())
            }
        })?;
        reader.end().map_err(broken_json)?;
        Ok(Self(value))
    }
}

/// A body without the byte order mark and the white space that may come before JSON.
pub fn json_text(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start()
}

fn broken_json(cause: impl std::fmt::Display) -> Problem {
    let detail = format!("the body is not a JSON object: {cause}");
    Problem::new(StatusCode::BAD_REQUEST, "broken_json", detail)
}

impl<T: DeserializeOwned> FromRequest<App> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        Self::parse(&Payload::from_request(request, app).await?.0)
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// The variable parts of a path. One that cannot be read gives 404.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        match axum::extract::Path::from_request_parts(parts, app).await {
            Ok(path) => Ok(Self(path.0)),
            Err(error) => Err(Problem::new(StatusCode::NOT_FOUND, "bad_path", bad_path(error))),
        }
    }
}

fn bad_path(rejection: PathRejection) -> String {
    let PathRejection::FailedToDeserializePathParams(error) = rejection else {
        return rejection.body_text();
    };
    let cause = match error.into_kind() {
        ErrorKind::ParseError { value, .. }
        | ErrorKind::ParseErrorAtKey { value, .. }
        | ErrorKind::ParseErrorAtIndex { value, .. } => format!("{value:?} is not an id"),
        ErrorKind::DeserializeError { message, .. } => message,
        other => other.to_string(),
    };
    format!("there is nothing at this path: {cause}")
}

/// The parameters of a query. An empty one counts as not given, since that is how a form sends a
/// blank field. For the API, [`crate::parameters`] has rejected empty ones before this.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let given = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(_, value)| !value.is_empty()))
            .finish();
        let reader = serde_urlencoded::Deserializer::new(form_urlencoded::parse(given.as_bytes()));
        serde_path_to_error::deserialize(reader).map(Self).map_err(invalid_query)
    }
}

/// `None` also for a value that is not ASCII.
pub fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub fn accepts_html(headers: &HeaderMap) -> bool {
    header(headers, ACCEPT).is_some_and(|accepted| accepted.contains("text/html"))
}

/// For a parameter like `types=a,b`.
pub fn comma_separated<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    parameter: D,
) -> std::result::Result<Vec<T>, D::Error> {
    let list = String::deserialize(parameter)?;
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    let values = names.map(|name| T::deserialize(name.into_deserializer()));
    let values = values.collect::<std::result::Result<Vec<T>, D::Error>>()?;
    if values.is_empty() {
        return Err(D::Error::custom(
            "the list is empty; name a value, or leave the parameter out",
        ));
    }
    Ok(values)
}

pub fn invalid_query(cause: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "invalid_query", format!("in the query, {cause}"))
}
