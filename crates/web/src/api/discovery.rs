use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::discover::Discovery;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::extract::Json;
use crate::problem::Result;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DiscoveryRequest {
    /// A web page, a feed or a bare domain, as a reader has typed it.
    #[schema(example = "blog.example")]
    url: String,
}

/// Find the feeds of a web page
///
/// It subscribes to nothing, and searches for 30 seconds at most. Finding none is a 200 too, whose
/// `error` says why.
#[utoipa::path(post, path = "/v1/discover", tag = "feeds", request_body = DiscoveryRequest,
    responses((status = OK, description = "The feeds, best first", body = Discovery)))]
pub async fn discover_feeds(
    State(engine): State<Engine>,
    Json(DiscoveryRequest { url }): Json<DiscoveryRequest>,
) -> Result<Json<Discovery>> {
    Ok(Json(engine.discoverer.discover(&url).await?))
}
