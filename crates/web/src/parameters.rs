//! Checks each query of the API against the parameters that its route's OpenAPI operation names.
//!
//! A filter that is misspelled or empty would otherwise count as not given, and select everything.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use url::form_urlencoded;
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::{OpenApi, RefOr};

use crate::extract::invalid_query;
use crate::problem::Result;

/// A client that has no cursor yet sends it empty.
const MAY_BE_EMPTY: &str = "after";

pub async fn check(
    State(document): State<Arc<OpenApi>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response> {
    // A method that the route lacks goes on to its 405.
    if let Some(query) = request.uri().query()
        && let Some(operation) = operation(&document, route.as_str(), request.method())
    {
        check_query(query, &names_in_query(operation))?;
    }
    Ok(next.run(request).await)
}

fn operation<'a>(document: &'a OpenApi, route: &str, method: &Method) -> Option<&'a Operation> {
    let item = document.paths.paths.get(route)?;
    match *method {
        Method::GET | Method::HEAD => item.get.as_ref(),
        Method::PUT => item.put.as_ref(),
        Method::POST => item.post.as_ref(),
        Method::PATCH => item.patch.as_ref(),
        Method::DELETE => item.delete.as_ref(),
        _ => None,
    }
}

fn names_in_query(operation: &Operation) -> Vec<&str> {
    let mut names = Vec::new();
    for parameter in operation.parameters.iter().flatten() {
        if let RefOr::T(parameter) = parameter
            && parameter.parameter_in == ParameterIn::Query
        {
            names.push(parameter.name.as_str());
        }
    }
    names
}

fn check_query(query: &str, known: &[&str]) -> Result<()> {
    let mut seen = Vec::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let mistake = if !known.contains(&name.as_ref()) {
            "is unknown"
        } else if seen.contains(&name) {
            "is given twice"
        } else if value.trim().is_empty() && name != MAY_BE_EMPTY {
            "is empty, so give it a value or leave it out"
        } else {
            seen.push(name);
            continue;
        };
        let names = if known.is_empty() { "no parameters".to_owned() } else { known.join(", ") };
        return Err(invalid_query(format_args!("`{name}` {mistake}; this route takes {names}")));
    }
    Ok(())
}
