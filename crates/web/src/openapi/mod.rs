//! The OpenAPI document: what each route says of itself, and what holds for all of them.

mod events;
mod spelling;

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use mannerly_engine::events::{Event, FeedFailing, FeedMerged, FeedMoved, FeedRecovered};
use mannerly_report::ReportFormat;
use serde_json::{Value, json};
use utoipa::OpenApi as _;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use crate::api::EntryOrder;
use crate::app::App;
use crate::problem::{self, Problem};

const SCHEME: &str = "token";

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Mannerly",
        description = "A polite feed poller and site crawler. Later releases may add routes, \
                       fields and values, so accept those that you do not know. A query \
                       parameter that is unknown, repeated or empty is an error, though `after` \
                       may be empty. A read-only token gets 403 for anything but GET."
    ),
    // Those that no route has as its body.
    components(schemas(
        Problem, EntryOrder, ReportFormat, Event, FeedMoved, FeedMerged, FeedFailing, FeedRecovered
    ))
)]
struct BaseDocument;

pub fn router(public: OpenApi, private: OpenApi) -> Router<App> {
    let json = for_generators(json!(document(public, private))).to_string();
    let answer = ([(CONTENT_TYPE, "application/json")], Bytes::from(json));
    Router::new().route("/openapi.json", get(answer))
}

fn document(public: OpenApi, mut private: OpenApi) -> OpenApi {
    for operation in operations(&mut private) {
        operation.security = Some(vec![SecurityRequirement::new(SCHEME, [""; 0])]);
        add_error_response(operation, "401", "The token is missing, wrong or revoked");
    }
    let mut document = BaseDocument::openapi().merge_from(public).merge_from(private);
    for operation in operations(&mut document) {
        add_error_response(operation, "4XX", "The request was refused");
        add_error_response(operation, "5XX", "The service cannot do it now");
    }
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme(SCHEME, bearer);
    document
}

fn for_generators(mut document: Value) -> Value {
    if let Some(schemas) = document["components"]["schemas"].as_object_mut() {
        spelling::refer_to_items(schemas);
        events::add_data_types(schemas);
    }
    for path in members(&mut document["paths"]) {
        for operation in members(path) {
            spelling::offer_files_as_bytes(operation);
            spelling::make_choice_of_bodies_optional(operation);
        }
    }
    document["webhooks"] = events::webhooks();
    document
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|members| members.values_mut())
}

fn operations(document: &mut OpenApi) -> impl Iterator<Item = &mut Operation> {
    let paths = document.paths.paths.values_mut();
    paths
        .flat_map(|at| [&mut at.get, &mut at.put, &mut at.post, &mut at.patch, &mut at.delete])
        .flatten()
}

fn add_error_response(operation: &mut Operation, status: &str, description: &str) {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let response =
        ResponseBuilder::new().description(description).content(problem::MEDIA_TYPE, content);
    operation.responses.responses.insert(status.to_owned(), response.into());
}
