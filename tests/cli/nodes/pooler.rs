//! PostgreSQL behind PgBouncer.

use std::thread;

use mannerly_testkit::{Database, PgBouncer, Postgres};

use super::{growing, site};
use crate::support::{Mannerly, Run};

#[test]
#[ignore = "needs PostgreSQL and PgBouncer; run scripts/test"]
fn a_pooler_in_session_mode_is_as_good_as_the_server() {
    let (postgres, feeds) = (Postgres::start(), site(1, growing()));
    let pooler = PgBouncer::start(&postgres, "");
    let mannerly = Mannerly::on(postgres.database(), "");
    let url = pooler.url(&mannerly.database);
    mannerly.json(&["feeds", "add", &feeds.url("/0"), "--database", &url]);
    for _ in 0..2 {
        assert_eq!(mannerly.json(&["poll", "--all", "--database", &url])["new_entries"], 1);
    }
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer; run scripts/test"]
fn a_pooler_that_shares_sessions_is_refused_and_nothing_is_left_behind() {
    const TRACES: &str =
        "SELECT name FROM pg_settings WHERE source = 'session' AND setting <> reset_val
                            AND name <> 'application_name'
                          UNION SELECT name FROM pg_prepared_statements
                          UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'";
    let (postgres, mannerly) = (Postgres::start(), Mannerly::on(Database::sqlite(), ""));
    for (settings, other_clients) in [
        ("pool_mode = transaction", 0),
        ("pool_mode = transaction\ndefault_pool_size = 1", 1),
        ("pool_mode = transaction", 3),
        ("pool_mode = transaction\nserver_round_robin = 1", 2),
        ("pool_mode = statement", 0),
    ] {
        let (pooler, database) = (PgBouncer::start(&postgres, settings), postgres.database());
        // Clients that overlap leave as many sessions in the pool.
        thread::scope(|scope| {
            for _ in 0..other_clients {
                scope.spawn(|| pooler.sql(&database, "SELECT pg_sleep(0.3)"));
            }
        });
        let mut list = mannerly.command(&["feeds", "list", "--database", &pooler.url(&database)]);
        let run = Run::of(&mut list).fails(1, "pool_mode = session");
        assert!(!run.stderr.contains(Postgres::PASSWORD));
        let named = "SELECT pid FROM pg_stat_activity WHERE application_name = 'mannerly'";
        assert_eq!(database.sql(named), "", "{settings}");
        assert_eq!(pooler.sql(&database, TRACES), "", "{settings}");
        assert!(database.row_counts().is_empty());
    }
}
