//! The schema's versions. A released migration is never edited: a change is a new one.

use std::collections::BTreeSet;

use crate::backend::privileges;
use crate::sql::{Backend, TxMode, is_ours, params, transaction};
use crate::tokens::SecretHash;
use crate::{Error, Location, Result, Tx};

/// Each is a folder, with a file for each area.
const MIGRATIONS: &[&[&str]] = &[
    &[
        include_str!("../migrations/0001/core.sql"),
        include_str!("../migrations/0001/nodes.sql"),
        include_str!("../migrations/0001/sites.sql"),
        include_str!("../migrations/0001/feeds.sql"),
        include_str!("../migrations/0001/crawls.sql"),
        include_str!("../migrations/0001/crawl_schedules.sql"),
        include_str!("../migrations/0001/serve.sql"),
        include_str!("../migrations/0001/websub.sql"),
        include_str!("../migrations/0001/pages.sql"),
    ],
    &[include_str!("../migrations/0002/crawls.sql")],
    &[include_str!("../migrations/0003/tokens.sql")],
    &[include_str!("../migrations/0004/entries.sql"), include_str!("../migrations/0004/feeds.sql")],
    &[
        include_str!("../migrations/0005/crawls.sql"),
        include_str!("../migrations/0005/erasure.sql"),
        include_str!("../migrations/0005/feeds.sql"),
        include_str!("../migrations/0005/outages.sql"),
        include_str!("../migrations/0005/parsing.sql"),
        include_str!("../migrations/0005/retention.sql"),
    ],
    &[include_str!("../migrations/0006/audits.sql")],
    &[
        include_str!("../migrations/0007/details.sql"),
        include_str!("../migrations/0007/changes.sql"),
        include_str!("../migrations/0007/subscriptions.sql"),
        include_str!("../migrations/0007/articles.sql"),
        include_str!("../migrations/0007/requests.sql"),
    ],
    &[include_str!("../migrations/0008/pages.sql"), include_str!("../migrations/0008/losses.sql")],
    &[include_str!("../migrations/0009/pages.sql"), include_str!("../migrations/0009/changes.sql")],
];

/// Before this version, tables kept the rights that default privileges gave to other roles.
const PRIVATE_SINCE: usize = 5;

pub(crate) fn migrate(connection: &dyn Backend, location: &Location) -> Result<()> {
    migrate_with(MIGRATIONS, connection, location)
}

fn migrate_with(
    migrations: &[&[&str]],
    connection: &dyn Backend,
    location: &Location,
) -> Result<()> {
    let known = migrations.len();
    if transaction(connection, TxMode::Read, |tx| version(tx, location, known))? == known {
        return Ok(());
    }
    transaction(connection, TxMode::Write, |tx| {
        // Read again: another process may have got here first.
        let found = version(tx, location, known)?;
        match location {
            Location::File(_) => apply(tx, migrations, found),
            Location::Postgres(_) => apply_privately(tx, migrations, found),
        }
    })
}

fn apply(tx: &Tx, migrations: &[&[&str]], found: usize) -> Result<()> {
    for (number, files) in (1_usize..).zip(migrations).skip(found) {
        for file in *files {
            tx.backend.define(file)?;
        }
        if number == 3 {
            hash_stored_token(tx)?;
        }
        tx.execute("INSERT INTO mannerly_migrations (version) VALUES (?1)", params![number])?;
    }
    Ok(())
}

/// Each of our tables is made private once, so a right that an operator grants later stays.
fn apply_privately(tx: &Tx, migrations: &[&[&str]], found: usize) -> Result<()> {
    let settled = if found < PRIVATE_SINCE { Vec::new() } else { privileges::tables(tx)? };
    apply(tx, migrations, found)?;
    let ours = defined_names(migrations);
    let mut tables = privileges::tables(tx)?;
    tables.retain(|table| ours.contains(table.1.as_str()) && !settled.contains(table));
    privileges::revoke_from_others(tx, tables.into_iter().map(|(id, _)| id))
}

/// The names that tables and views are created with, or renamed to.
fn defined_names<'a>(migrations: &[&[&'a str]]) -> BTreeSet<&'a str> {
    let files = migrations.iter().copied().flatten();
    let words = files.flat_map(|file| file.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let name = |pair: &[&'a str]| match pair {
        ["TABLE" | "VIEW" | "EXISTS" | "TO", name] => Some(*name),
        _ => None,
    };
    words.windows(2).filter_map(name).collect()
}

fn version(tx: &Tx, location: &Location, known: usize) -> Result<usize> {
    let tables = tx.backend.table_names()?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !is_ours(&tables) {
        let cause = "it holds another program's tables".to_owned();
        return Err(Error::Open { location: location.to_string(), cause });
    }
    match tx.one("SELECT max(version) FROM mannerly_migrations", params![])? {
        found if found > known => Err(Error::Newer { found, known }),
        found => Ok(found),
    }
}

/// The part of migration 3 that the SQL of both databases cannot do.
fn hash_stored_token(tx: &Tx) -> Result<()> {
    let token = tx.optional::<String>("SELECT value FROM secrets WHERE name = 'token'", &[])?;
    if let Some(token) = token {
        tx.execute(
            "INSERT INTO tokens (name, hash, read_only, created_at) VALUES ('default', ?1, 0, ?2)",
            params![SecretHash::of(&token), tx.backend.now()?],
        )?;
    }
    tx.backend.define("DROP TABLE secrets")
}

#[cfg(test)]
mod tests {
    use mannerly_policy::identity::StableHash;

    use super::*;
    use crate::Store;
    use crate::testing::TestDatabase;

    async fn reopened_after(sql: &'static str) -> Error {
        let database = TestDatabase::new().await;
        database.write(|tx| tx.execute(sql, params![])).await.unwrap();
        Store::open(database.location().clone()).await.err().unwrap()
    }

    #[test]
    fn released_migrations_are_never_edited() {
        let hashes = MIGRATIONS.iter().map(|files| StableHash::of(files.concat()).0);
        let released = [
            8_287_884_470_683_384_584,
            727_013_356_867_756_409,
            1_946_449_220_044_167_145,
            3_598_573_029_909_061_082,
            -578_388_193_647_960_355,
            -6_772_601_843_204_726_855,
            -3_498_683_169_352_578_250,
            2_083_326_140_445_642_238,
            -5_463_173_226_854_697_155,
        ];
        assert_eq!(
            Vec::from_iter(hashes.take(released.len())),
            released,
            "add a new migration instead"
        );
    }

    #[tokio::test]
    async fn processes_that_start_together_migrate_once() {
        let (location, _guard) = TestDatabase::unopened();
        let opening = (0..6).map(|_| Store::open(location.clone()));
        let stores = futures_util::future::try_join_all(opening).await.unwrap();

        let applied = stores[0].read(|tx| tx.one("SELECT count(*) FROM mannerly_migrations", &[]));
        assert_eq!(applied.await.ok(), Some(MIGRATIONS.len()));
    }

    #[test]
    #[ignore = "needs PostgreSQL; run scripts/test"]
    fn other_roles_have_only_the_rights_that_an_operator_gave_them_afterwards() {
        let postgres = mannerly_testkit::Postgres::start();
        let defaults = r#"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
            ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO "An On" WITH GRANT OPTION;
            ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO "An On""#;
        let shared = "SELECT DISTINCT relname FROM pg_class, aclexplode(relacl)
            WHERE relnamespace = 'public'::regnamespace AND grantee <> relowner ORDER BY 1";
        let migrate_to = |migrations: &[&[&str]], database: &mannerly_testkit::Database| {
            let location = database.address().parse().unwrap();
            let connection = crate::backend::connect(&location).unwrap();
            migrate_with(migrations, &*connection, &location).unwrap();
            database.sql(shared)
        };

        let new = postgres.database();
        new.sql(&format!(r#"CREATE ROLE "An On"; {defaults}"#));
        assert_eq!(migrate_to(MIGRATIONS, &new), "");
        new.sql(r#"GRANT SELECT ON feeds TO "An On""#);
        let later: &[&str] = &["CREATE TABLE later (id INTEGER PRIMARY KEY AUTOINCREMENT)"];
        assert_eq!(migrate_to(&[MIGRATIONS, &[later]].concat(), &new), "feeds\n");

        let old = postgres.database();
        migrate_to(&MIGRATIONS[..2], &old);
        old.sql(&format!(
            r#"{defaults}; CREATE TABLE reports (); GRANT ALL ON ALL TABLES IN SCHEMA public TO PUBLIC;
               GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO "An On""#
        ));
        assert_eq!(migrate_to(MIGRATIONS, &old), "reports\n");
    }

    #[test]
    fn a_feed_gets_its_last_error_from_its_last_check() {
        let (location, _guard) = TestDatabase::unopened();
        let connection = crate::backend::connect(&location).unwrap();
        migrate_with(&MIGRATIONS[..6], &*connection, &location).unwrap();
        let tx = Tx::on(&*connection);
        let logs = [["updated", "failed"], ["failed", "updated"], ["rate_limited", "pushed"]];
        for (feed, outcomes) in (1_i64..).zip(logs) {
            let sql = "INSERT INTO feeds (id, url, url_hash, site, mirror_secret, added_at,
                           subscribers, active_readers, boosted)
                       VALUES (?1, '', 0, '', '', 0, 0, 0, 0)";
            tx.execute(sql, params![feed]).unwrap();
            for outcome in outcomes {
                let sql = "INSERT INTO checks (feed_id, at, outcome, error, new_entries,
                               possible_gap, bytes, saved_bytes)
                           VALUES (?1, 0, ?2, ?2, 0, 0, 0, 0)";
                tx.execute(sql, params![feed, outcome]).unwrap();
            }
        }
        migrate(&*connection, &location).unwrap();
        let errors =
            tx.all::<String>("SELECT coalesce(last_error, '') FROM feeds ORDER BY id", &[]);
        assert_eq!(errors.unwrap(), ["failed", "", "rate_limited"]);
    }

    #[tokio::test]
    async fn a_database_from_a_newer_release_is_refused() {
        let error = reopened_after("INSERT INTO mannerly_migrations VALUES (99)").await;
        assert!(matches!(error, Error::Newer { found: 99, .. }), "{error}");
    }

    #[tokio::test]
    async fn a_database_of_another_program_is_refused() {
        let error = reopened_after("DROP TABLE mannerly_migrations").await;
        assert!(error.to_string().contains("another program's tables"), "{error}");
    }
}
