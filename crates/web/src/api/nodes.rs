use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::nodes::Node;

use crate::extract::{Json, Query};
use crate::paging::{Paged, Paging};
use crate::problem::Result;

/// The processes that serve this database
#[utoipa::path(get, path = "/v1/nodes", tag = "service", params(Paging),
    responses((status = OK, description = "The nodes, oldest first", body = Paged<Node>)))]
pub async fn list_nodes(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Node>>> {
    let read = |after, limit| async move {
        let nodes = engine.nodes.list().await?.into_iter();
        Ok(nodes.filter(|node| node.id > after).take(limit).collect())
    };
    paging.list(read, |node: &Node| node.id).await
}
