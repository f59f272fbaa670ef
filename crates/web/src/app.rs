//! The state of every handler. Most need only `State<Engine>`.

use std::sync::Arc;

use axum::extract::FromRef;
use mannerly_engine::Engine;
use mannerly_engine::serve::Service;
use mannerly_engine::validate::PublicValidator;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// The most bytes that all request bodies together may take in memory.
const BODY_MEMORY: usize = 256 << 20;

#[derive(Clone)]
pub struct App {
    pub service: Service,
    /// Cancelled when the service stops. An answer that has no end of its own ends with it.
    pub stop: CancellationToken,
    /// Has a permit for each free byte.
    pub body_memory: Arc<Semaphore>,
    pub validator: Arc<PublicValidator>,
}

impl App {
    pub fn new(service: Service, stop: CancellationToken) -> Self {
        let validator = Arc::new(PublicValidator::new(service.engine().validator.clone()));
        Self { service, stop, body_memory: Arc::new(Semaphore::new(BODY_MEMORY)), validator }
    }
}

impl FromRef<App> for Engine {
    fn from_ref(app: &App) -> Self {
        app.service.engine().clone()
    }
}

impl FromRef<App> for Service {
    fn from_ref(app: &App) -> Self {
        app.service.clone()
    }
}
