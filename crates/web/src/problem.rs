//! [Problem documents](https://www.rfc-editor.org/rfc/rfc9457), the form of every error.

use std::borrow::Cow;

use axum::Extension;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use mannerly_engine::Error;
use mannerly_policy::Note;
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

pub const MEDIA_TYPE: &str = "application/problem+json";

pub type Result<T> = std::result::Result<T, Problem>;

/// Why a request was not done.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: `code` tells problems apart.
    r#type: &'static str,
    pub title: &'static str,
    #[serde(serialize_with = "status_number")]
    #[schema(value_type = u16)]
    pub status: StatusCode,
    /// A stable name for programs.
    pub code: Cow<'static, str>,
    /// Words for a person.
    pub detail: String,
}

fn status_number<S: Serializer>(
    status: &StatusCode,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_u16(status.as_u16())
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self::of(status, Note::new(code, detail))
    }

    /// For a request that is well-formed, and wrong.
    pub fn invalid(code: &'static str, cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, cause.to_string())
    }

    pub fn of(status: StatusCode, Note { code, message }: Note) -> Self {
        let title = status.canonical_reason().unwrap_or("Error");
        Self { r#type: "about:blank", title, status, code, detail: message }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a problem is made of text and a number")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let body = self.to_json();
        // The extension lets a layer show it as a page instead.
        (self.status, [(CONTENT_TYPE, MEDIA_TYPE)], Extension(self), body).into_response()
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(note) => Self::of(StatusCode::UNPROCESSABLE_ENTITY, note),
            Error::NotFound(note) => Self::of(StatusCode::NOT_FOUND, note),
            Error::NotAllowed(note) => Self::of(StatusCode::FORBIDDEN, note),
            Error::Conflict(note) => Self::of(StatusCode::CONFLICT, note),
            Error::Gone(note) => Self::of(StatusCode::GONE, note),
            Error::Failed(note) => Self::of(StatusCode::BAD_GATEWAY, note),
            Error::Store(error) => {
                // Public routes end here too, and the cause may name the database.
                tracing::error!(%error, "the database failed a request");
                let detail = "the database could not do this, and the service's log says why; \
                              try again later";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "database_unavailable", detail)
            }
        }
    }
}

pub async fn no_such_route() -> Problem {
    let detail = "there is nothing at this path; /openapi.json lists the routes";
    Problem::new(StatusCode::NOT_FOUND, "no_such_route", detail)
}

pub async fn wrong_method(method: Method) -> Problem {
    let detail = format!("this path does not take {method}; the Allow header says what it takes");
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", detail)
}
