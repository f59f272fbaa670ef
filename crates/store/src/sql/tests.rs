//! What every backend must do alike.

use super::{Rows, params};
use crate::testing::TestDatabase;
use crate::{Result, Store};

async fn with_table() -> TestDatabase {
    let database = TestDatabase::new().await;
    let schema = "CREATE TABLE things (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, size DOUBLE PRECISION, body BLOB)";
    database.write(|tx| tx.backend.define(schema)).await.unwrap();
    database
}

async fn add(store: &Store, name: &'static str) -> Result<()> {
    store.write(move |tx| tx.execute("INSERT INTO things (name) VALUES (?1)", params![name])).await
}

#[tokio::test]
async fn values_come_back_as_they_went_in_except_nul_in_text() {
    let database = with_table().await;
    let sql = "INSERT INTO things VALUES (?4, ?1, ?2, ?3) RETURNING id, name, size, body";
    let row = database.write(|tx| tx.one(sql, params!["a\0🦀", 0.1, vec![0_u8, 255], i64::MAX]));
    let row: (i64, String, f64, Vec<u8>) = row.await.unwrap();
    assert_eq!(row, (i64::MAX, "a\u{fffd}🦀".to_owned(), 0.1, vec![0, 255]));
}

#[tokio::test]
async fn text_sorts_by_its_bytes_and_a_null_parameter_needs_no_cast() {
    let database = with_table().await;
    for name in ["b", "é", "Z", "a"] {
        add(&database, name).await.unwrap();
    }
    let sql = "SELECT name FROM things WHERE ?1 IS NULL OR name > ?1 ORDER BY name";
    for (after, expected) in [(None, "Zabé"), (Some("a"), "bé")] {
        let names: Vec<String> =
            database.read(move |tx| tx.all(sql, params![after])).await.unwrap();
        assert_eq!(names.concat(), expected);
    }
}

#[tokio::test]
async fn many_rows_are_inserted_changed_and_found_by_one_call_each() {
    let database = with_table().await;
    let found = database.write_own(|tx| {
        let mut new = Rows::default();
        for (id, name) in [(1_i64, Some("a\0")), (2, None), (3, Some("c"))] {
            new.push(params![id, name, 0.5, vec![0_u8]]);
        }
        tx.insert_rows("things (id, name, size, body)", "", new)?;
        let mut changed = Rows::default();
        changed.push(params![2_i64, "b", 2.0]);
        tx.update_rows("things", "id", "name, size", changed)?;
        let sql = "DELETE FROM things WHERE id IN (SELECT id FROM batch)";
        tx.execute_for_rows("id", sql, Rows::of([3_i64]))?;
        tx.execute_for_rows("id", sql, Rows::default())?;
        let sql = "SELECT name, size FROM batch CROSS JOIN things WHERE id = wanted";
        tx.all_for_rows::<(String, f64)>("wanted", sql, Rows::of([1_i64, 2, 3]))
    });
    let mut found = found.await.unwrap();
    found.sort_by(|(a, _), (b, _)| a.cmp(b));
    assert_eq!(found, [("a\u{fffd}".to_owned(), 0.5), ("b".to_owned(), 2.0)]);
}

#[tokio::test]
async fn a_statement_that_fails_late_undoes_its_write() {
    let database = with_table().await;
    let write = database.write_own(|tx| {
        for id in [1_i64, 1, 2] {
            tx.execute("INSERT INTO things (id) VALUES (?1)", params![id])?;
        }
        Ok(())
    });
    assert!(write.await.unwrap_err().to_string().to_lowercase().contains("unique"));
    let count = database.read(|tx| tx.one("SELECT count(*) FROM things", &[]));
    assert_eq!(count.await.ok(), Some(0_u64));
}
