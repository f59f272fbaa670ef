use mannerly_engine::{Engine, EngineOptions};

use crate::exit::CommandError;

/// The engine is stopped, and so saves what it has learned, also when `work` fails.
pub async fn with_engine<T>(
    options: EngineOptions,
    work: impl AsyncFnOnce(&Engine) -> Result<T, CommandError>,
) -> Result<T, CommandError> {
    let engine = Engine::start(options).await?;
    let result = work(&engine).await;
    let stopped = engine.stop().await;
    let value = result?;
    stopped?;
    Ok(value)
}
