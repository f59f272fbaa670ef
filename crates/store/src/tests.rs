//! Writes of several processes at once.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};
use mannerly_testkit::{Database, Postgres};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::events::{self, EventKind, EventPosition, StoredEvent};
use crate::feeds::sites::{self, Among};
use crate::{Result, Store, Tx, processes};

async fn open(database: &Database) -> Store {
    Store::open(database.address().parse().unwrap()).await.unwrap()
}

fn emit(tx: &Tx) -> Result<()> {
    let kind = EventKind::EntryCreated;
    events::append(tx, &StoredEvent::new(kind, 1, Time::UNIX_EPOCH))?;
    tx.backend.flush()
}

/// Locks one row, and goes on only once it has it.
fn change_site(tx: &Tx) -> Result<()> {
    sites::mark_due(tx, [(&Site::from_stored("example.com"), Time::UNIX_EPOCH)])?;
    tx.backend.flush()
}

#[tokio::test]
async fn a_cursor_skips_no_event_while_three_nodes_have_commits_in_flight() {
    const WRITES: u64 = 30;
    let database = Database::new();
    let mut nodes = JoinSet::new();
    for node in 0..3 {
        let store = open(&database).await;
        nodes.spawn(async move {
            for number in 0..WRITES {
                // Each commit comes a different while after its position was taken.
                let delay = Duration::from_millis((number + node) % 3 * 8);
                let write = move |tx: &Tx| emit(tx).inspect(|()| thread::sleep(delay));
                match number % 2 {
                    0 => store.write_yielding(write).await.unwrap(),
                    _ => store.write(write).await.unwrap(),
                }
            }
        });
    }
    let reader = open(&database).await;
    let mut seen = Vec::new();
    loop {
        while let Some(node) = nodes.try_join_next() {
            node.unwrap();
        }
        let was_complete = nodes.is_empty();
        let after = seen.last().copied().unwrap_or(EventPosition(0));
        seen.extend(reader.read(move |tx| events::scan(tx, after, &[], 1000)).await.unwrap().found);
        if was_complete {
            break;
        }
    }
    assert_eq!(seen.len() as u64, 3 * WRITES);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn a_write_that_hangs_with_both_locks_holds_up_no_lease_and_no_write_without_events() {
    let postgres = Postgres::start();
    let database = postgres.database();
    let store = open(&database).await;
    let (has_locks, locked) = oneshot::channel();
    let (go_on, told) = oneshot::channel();
    let hanging = store.write(move |tx| {
        emit(tx)?;
        has_locks.send(()).unwrap();
        told.blocking_recv().unwrap();
        Ok(())
    });
    let others = async {
        locked.await.unwrap();
        store.write_lease(change_site).await.unwrap();
        store.write_own(change_site).await.unwrap();
        store.write_yielding(change_site).await.unwrap();
        assert!(store.longest_pending_write() > Duration::ZERO);
        go_on.send(()).unwrap();
    };
    tokio::join!(hanging, others).0.unwrap();
    assert_eq!(store.longest_pending_write(), Duration::ZERO);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn in_a_deadlock_the_yielding_write_gives_way_and_both_are_stored() {
    let postgres = Postgres::start();
    let database = postgres.database();
    let store = open(&database).await;
    let both_have_a_lock = Arc::new(Barrier::new(2));
    let tries = Arc::new(AtomicU32::new(0));
    let (barrier, counted) = (both_have_a_lock.clone(), tries.clone());
    let yielding = store.write_yielding(move |tx| {
        let is_first = counted.fetch_add(1, Ordering::Relaxed) == 0;
        change_site(tx)?;
        if is_first {
            barrier.wait();
        }
        emit(tx)
    });
    let ordinary = store.write(move |tx| {
        emit(tx)?;
        both_have_a_lock.wait();
        change_site(tx)
    });
    tokio::try_join!(yielding, ordinary).unwrap();
    assert!(tries.load(Ordering::Relaxed) > 1);
    let stored = store.read(|tx| events::scan(tx, EventPosition(0), &[], 10)).await.unwrap();
    assert_eq!(stored.found.len(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn a_command_that_only_writes_its_own_rows_takes_its_lost_lock_again() {
    let postgres = Postgres::start();
    let database = postgres.database();
    let store = open(&database).await;
    let id = store.write(|tx| processes::join(tx, Time::UNIX_EPOCH)).await.unwrap();
    database.sql(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
         WHERE datname = current_database() AND pid <> pg_backend_pid()",
    );
    assert_eq!(store.read(processes::ended).await.unwrap(), [id]);
    let crawling = async {
        while !store.write_own(processes::ended).await.unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(mannerly_policy::MINUTE, crawling).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn a_claim_passes_over_a_site_that_another_write_has_locked() {
    let postgres = Postgres::start();
    let database = postgres.database();
    let store = open(&database).await;
    let names = ["free.example", "locked.example"].map(Site::from_stored);
    let partitions = Partitions::from_iter(names.iter().map(Site::partition));
    let joined = store.write(move |tx| {
        sites::mark_due(tx, names.iter().map(|site| (site, Time::UNIX_EPOCH)))?;
        processes::join(tx, Time::UNIX_EPOCH)
    });
    let id = joined.await.unwrap();
    let _held = database.hold("UPDATE feed_sites SET news = 1 WHERE site = 'locked.example'");
    let claim = move |tx: &Tx| sites::claim_ready(tx, id, &partitions, Time::MAX, (Among::All, 9));
    let claimed = store.write_yielding(claim).await.unwrap();
    assert_eq!(Vec::from_iter(claimed.iter().map(|one| one.site.as_str())), ["free.example"]);
}
