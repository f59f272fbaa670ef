use mannerly_fetch::{Reply, Simulated};
use mannerly_policy::{HOUR, SECOND};
use tokio::time::sleep;

use super::*;
use crate::Engine;
use crate::testing::{TestEngine, engine};

async fn idle_engine() -> TestEngine {
    engine(Simulated::new(|_| Reply::status(404))).await
}

fn node(engine: &Engine, operator_token: Option<&str>) -> Authenticator {
    Authenticator::new(
        engine.store().clone(),
        engine.clock(),
        operator_token.map(|text| text.parse().unwrap()),
    )
}

#[tokio::test(start_paused = true)]
async fn a_link_lasts_an_hour_and_its_session_two_weeks_on_any_node() {
    let engine = idle_engine().await;
    let (node, other) = (node(&engine, None), node(&engine, None));
    let ticket = node.issue_ticket().await.unwrap();
    sleep(HOUR - SECOND).await;
    let grant = other.ticket(ticket.reveal()).await.unwrap().unwrap();
    let session = other.start_session(grant).await.unwrap();
    sleep(SECOND).await;
    assert!(node.ticket(ticket.reveal()).await.unwrap().is_none());

    sleep(SESSION_LIFETIME - 2 * SECOND).await;
    assert!(node.session(session.reveal()).await.unwrap().is_some());
    sleep(SECOND).await;
    assert!(node.session(session.reveal()).await.unwrap().is_none());
}

#[tokio::test]
async fn a_pass_holds_for_its_own_use_and_operator_token_only() {
    let engine = idle_engine().await;
    let first = node(&engine, Some("one"));
    let ticket = first.issue_ticket().await.unwrap();
    let session = first.start_session(first.token("one").await.unwrap().unwrap()).await.unwrap();
    let (ticket, session) = (ticket.reveal(), session.reveal());

    assert!(first.session(ticket).await.unwrap().is_none());
    assert!(first.ticket(session).await.unwrap().is_none());
    assert!(first.token(session).await.unwrap().is_none());
    for (operator_token, holds) in [(Some("one"), true), (Some("two"), false), (None, false)] {
        let later = node(&engine, operator_token);
        assert_eq!(later.session(session).await.unwrap().is_some(), holds);
        assert_eq!(later.ticket(ticket).await.unwrap().is_some(), holds);
    }
}
