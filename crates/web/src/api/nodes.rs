use axum::extract::State;
use mannerly_engine::Engine;
use mannerly_engine::nodes::Node;
use utoipa_axum::routes;

use crate::app::Routes;
use crate::extract::{Json, Query};
use crate::paging::{List, Paging};
use crate::problem::Result;

pub fn routes() -> Routes {
    Routes::default().routes(routes!(list_nodes))
}

/// The processes that serve this database
#[utoipa::path(get, path = "/v1/nodes", tag = "service", params(Paging),
    responses((status = OK, description = "The nodes, oldest first", body = List<Node>)))]
async fn list_nodes(
    State(engine): State<Engine>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Node>>> {
    let read = |after, limit| async move {
        let nodes = engine.nodes.list().await?.into_iter();
        Ok(nodes.filter(|node| node.id > after).take(limit).collect())
    };
    paging.list(read, |node: &Node| node.id).await
}
