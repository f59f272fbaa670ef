//! Holds each query of the API to the parameters that its route's OpenAPI operation names.
//!
//! A filter that is misspelled or empty would otherwise count as not given, and select everything.

use std::collections::HashMap;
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

/// The names of the query parameters, by method and route.
#[derive(Clone)]
pub struct Parameters(Arc<HashMap<(Method, String), Vec<String>>>);

impl Parameters {
    pub fn of(document: &OpenApi) -> Self {
        let mut routes = HashMap::new();
        for (path, item) in &document.paths.paths {
            for (method, operation) in [
                (Method::GET, &item.get),
                (Method::HEAD, &item.get),
                (Method::PUT, &item.put),
                (Method::POST, &item.post),
                (Method::PATCH, &item.patch),
                (Method::DELETE, &item.delete),
            ] {
                if let Some(operation) = operation {
                    routes.insert((method, path.clone()), names_in_query(operation));
                }
            }
        }
        Self(Arc::new(routes))
    }
}

fn names_in_query(operation: &Operation) -> Vec<String> {
    let mut names = Vec::new();
    for parameter in operation.parameters.iter().flatten() {
        if let RefOr::T(parameter) = parameter
            && parameter.parameter_in == ParameterIn::Query
        {
            names.push(parameter.name.clone());
        }
    }
    names
}

pub async fn check(
    State(Parameters(routes)): State<Parameters>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response> {
    // A method that the route lacks goes on to its 405.
    if let Some(query) = request.uri().query()
        && let Some(taken) = routes.get(&(request.method().clone(), route.as_str().to_owned()))
    {
        check_query(query, taken)?;
    }
    Ok(next.run(request).await)
}

fn check_query(query: &str, taken: &[String]) -> Result<()> {
    let mut seen = Vec::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let mistake = if !taken.iter().any(|known| *known == name) {
            "is unknown"
        } else if seen.contains(&name) {
            "is given twice"
        } else if value.trim().is_empty() && name != MAY_BE_EMPTY {
            "is empty, so give it a value or leave it out"
        } else {
            seen.push(name);
            continue;
        };
        let names = if taken.is_empty() { "no parameters".to_owned() } else { taken.join(", ") };
        return Err(invalid_query(format_args!("`{name}` {mistake}; this route takes {names}")));
    }
    Ok(())
}
