//! A whole engine on a network in memory, for tests on tokio's paused clock.

use std::ops::Deref;

use mannerly_fetch::{Clock, Simulated};
use mannerly_policy::{HOUR, Time};
use mannerly_store::Store;
use mannerly_testkit::Database;

use crate::{Config, Engine};

/// An engine whose database is removed when the test ends.
pub(crate) struct TestEngine {
    engine: Engine,
    network: Simulated,
    config: String,
    database: Database,
}

/// Its clock starts at 2026-03-01T00:00:00Z.
pub(crate) async fn engine(network: Simulated) -> TestEngine {
    engine_with("", network).await
}

/// `config` is the text of a configuration file.
pub(crate) async fn engine_with(config: &str, network: Simulated) -> TestEngine {
    engine_on(Database::new(), config, network).await
}

pub(crate) async fn engine_on(database: Database, config: &str, network: Simulated) -> TestEngine {
    let clock = Clock::starting_at("2026-03-01T00:00:00Z".parse().unwrap());
    let engine = start(&database, config, &network, clock).await;
    TestEngine { engine, network, config: config.to_owned(), database }
}

impl TestEngine {
    /// Stops the engine, and starts another on its database, network and clock.
    pub(crate) async fn restart(&mut self) {
        self.engine.stop().await.unwrap();
        self.engine = self.another().await;
    }

    pub(crate) async fn restart_with(&mut self, config: &str) {
        config.clone_into(&mut self.config);
        self.restart().await;
    }

    /// As a restart on a machine whose clock has been set.
    pub(crate) async fn restart_at(&mut self, now: Time) {
        self.engine.stop().await.unwrap();
        let clock = Clock::starting_at(now);
        self.engine = start(&self.database, &self.config, &self.network, clock).await;
    }

    /// The bytes of a backup, made in the way that the manual gives for this kind of database.
    pub(crate) async fn backup(&self) -> Vec<u8> {
        let target = Database::sqlite();
        if self.database.is_sqlite() {
            self.back_up_to(&target).await;
        } else {
            self.database.save(target.address().as_ref());
        }
        std::fs::read(target.address()).unwrap()
    }

    /// For an engine on SQLite.
    pub(crate) async fn back_up_to(&self, target: &Database) {
        let source = self.database.address().parse().unwrap();
        crate::database::back_up(source, target.address().into()).await.unwrap();
    }

    /// A second engine beside this one, as another process would be.
    pub(crate) async fn another(&self) -> Engine {
        start(&self.database, &self.config, &self.network, self.clock()).await
    }
}

impl Deref for TestEngine {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

async fn start(database: &Database, config: &str, network: &Simulated, clock: Clock) -> Engine {
    let config: Config = toml::from_str(config).unwrap();
    let door = network.door(config.for_door(Vec::new()), clock);
    let store = Store::open(database.address().parse().unwrap()).await.unwrap();
    // A simulation passes months in seconds.
    Engine::start_with(config, door, store, clock, HOUR).await.unwrap()
}
