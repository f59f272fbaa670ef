//! The schema's versions. A released migration is never edited: a change is a new one.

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
        include_str!("../migrations/0005/feeds.sql"),
        include_str!("../migrations/0005/outages.sql"),
        include_str!("../migrations/0005/parsing.sql"),
        include_str!("../migrations/0005/retention.sql"),
    ],
];

pub(crate) fn migrate(connection: &dyn Backend, location: &Location) -> Result<()> {
    if transaction(connection, TxMode::Read, |tx| version(tx, location))? == MIGRATIONS.len() {
        return Ok(());
    }
    transaction(connection, TxMode::Write, |tx| {
        // Read again: another process may have got here first.
        for (number, files) in (1_usize..).zip(MIGRATIONS).skip(version(tx, location)?) {
            for file in *files {
                tx.backend.define(file)?;
            }
            if number == 3 {
                hash_stored_token(tx)?;
            }
            tx.execute("INSERT INTO mannerly_migrations (version) VALUES (?1)", params![number])?;
        }
        Ok(())
    })
}

fn version(tx: &Tx, location: &Location) -> Result<usize> {
    let tables = tx.backend.table_names()?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !is_ours(&tables) {
        let cause = "it holds another program's tables".to_owned();
        return Err(Error::Open { location: location.to_string(), cause });
    }
    match tx.one("SELECT max(version) FROM mannerly_migrations", params![])? {
        found if found > MIGRATIONS.len() => Err(Error::Newer { found, known: MIGRATIONS.len() }),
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
        assert_eq!(
            hashes.take(1).collect::<Vec<_>>(),
            [8_287_884_470_683_384_584],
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
