use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use crate::backend::PostgresConfig;
use crate::connection_string::is_connection_string;

/// Where a database is. It prints without any password.
#[derive(Clone)]
pub enum Location {
    /// A SQLite file.
    File(PathBuf),
    Postgres(Arc<PostgresConfig>),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0}; write a database as the path of a SQLite file, as postgres://USER@HOST/NAME, \
     or as 'host=HOST dbname=NAME'"
)]
pub struct LocationError(String);

impl Location {
    /// Whether several nodes can serve it.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }
}

impl FromStr for Location {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        match PostgresConfig::parse(text) {
            Some(config) => Ok(Self::Postgres(config.map_err(LocationError)?.into())),
            None if is_connection_string(text) => {
                Err(LocationError("this kind of URL or connection string is not supported".into()))
            }
            None if asks_for_memory(text) => Err(LocationError(
                "a database in memory is not supported, so use a temporary file for a single run"
                    .into(),
            )),
            None => Ok(Self::File(text.into())),
        }
    }
}

/// <https://www.sqlite.org/inmemorydb.html>
fn asks_for_memory(text: &str) -> bool {
    let name = text.trim().to_lowercase();
    match name.strip_prefix("file:").or(name.strip_prefix("sqlite:")) {
        Some(rest) => rest.starts_with(":memory:") || rest.contains("mode=memory"),
        None => name == ":memory:",
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(config) => config.fmt(f),
        }
    }
}
