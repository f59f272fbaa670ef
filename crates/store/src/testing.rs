use std::ops::Deref;

use mannerly_testkit::Database;

use crate::{Location, Store};

/// An empty database that is removed when the test ends.
pub(crate) struct TestDatabase {
    store: Store,
    _database: Database,
}

impl TestDatabase {
    pub(crate) async fn new() -> Self {
        let (location, database) = Self::unopened();
        Self { store: Store::open(location).await.unwrap(), _database: database }
    }

    pub(crate) fn unopened() -> (Location, Database) {
        let database = Database::new();
        (database.address().parse::<Location>().unwrap(), database)
    }
}

impl Deref for TestDatabase {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}
