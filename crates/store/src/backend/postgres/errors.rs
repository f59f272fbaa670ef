//! PostgreSQL's errors, sorted by what the operator can do about them.
//!
//! <https://www.postgresql.org/docs/current/errcodes-appendix.html>

use std::error::Error as _;
use std::{io, iter};

use tokio_postgres::error::{Severity, SqlState};

use crate::Error;

/// One line. It leaves out the server's details, which quote stored values.
pub(super) fn causes(error: &tokio_postgres::Error) -> String {
    if let Some(from_server) = error.as_db_error() {
        return from_server.message().to_owned();
    }
    let causes = iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

/// Whether the connection is gone, so that a new one may do better.
fn is_lost(error: &tokio_postgres::Error) -> bool {
    match error.as_db_error() {
        Some(from_server) => from_server.parsed_severity() != Some(Severity::Error),
        None => error.is_closed() || error.source().is_some_and(|cause| cause.is::<io::Error>()),
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = causes(&error);
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full,
            Some(&SqlState::LOCK_NOT_AVAILABLE | &SqlState::T_R_DEADLOCK_DETECTED) => Self::Locked,
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => Self::Damaged(cause),
            // After a failover, the old primary may come back as a standby.
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => Self::Unavailable(cause),
            _ if is_lost(&error) => Self::Unavailable(cause),
            _ => Self::Other(cause),
        }
    }
}
