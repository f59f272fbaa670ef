use mannerly_fetch::{Reply, Request, Simulated};
use mannerly_policy::nodes::Partitions;
use mannerly_policy::{HOUR, MINUTE};
use mannerly_testkit::Postgres;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::serve::relayed::serve_other_nodes;
use crate::testing::{engine, engine_on};
use crate::validate::Asker;

fn feed(_: &Request) -> Reply {
    Reply::ok("text/html", "<rss><channel><item><title>First</title></item></channel></rss>")
}

fn url() -> Url {
    "https://a.example/feed".parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn past_its_deadline_a_node_asks_nothing_until_the_lease_is_renewed() {
    let engine = engine(Simulated::new(feed)).await;
    let ownership = engine.door().ownership();
    ownership.set_deadline(Some(Instant::now()));
    let mut report = std::pin::pin!(engine.validator.validate(url(), Asker::Operator));
    assert!(timeout(HOUR, &mut report).await.is_err());

    ownership.set_deadline(Some(Instant::now() + MINUTE));
    assert_eq!(report.await.unwrap().entries.len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn a_public_validation_and_a_discovery_are_done_by_the_sites_own_node() {
    let postgres = Postgres::start();
    let owner = engine_on(postgres.database(), "", Simulated::new(feed)).await;
    // This one has no sites, and could make no request if it tried.
    let asked = owner.another().await;
    asked.door().ownership().set_partitions(Partitions::NONE);
    asked.door().ownership().set_deadline(Some(Instant::now()));

    let stop = CancellationToken::new();
    let asking = async {
        tokio::try_join!(
            asked.validator.validate(url(), Asker::Public),
            asked.discoverer.discover("a.example/feed")
        )
    };
    let (relayed, found) = tokio::select! {
        answers = timeout(MINUTE, asking) => answers.unwrap().unwrap(),
        ended = serve_other_nodes(&owner, &stop) => panic!("{ended:?}"),
    };
    assert_eq!(found.feeds[0].url, url());
    let direct = owner.validator.validate(url(), Asker::Public).await.unwrap();
    assert!(!relayed.problems.is_empty() && !relayed.entries.is_empty());
    assert_eq!(serde_json::to_value(relayed).unwrap(), serde_json::to_value(direct).unwrap());
}
