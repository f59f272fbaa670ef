pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the database could not do what was asked. A failed write has changed nothing,
/// unless the connection was lost while it was being committed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("cannot open the database {location}: {cause}; choose another with --database")]
    Open { location: String, cause: String },
    #[error(
        "the database has format {found}, and this release knows formats up to {known}; \
         upgrade Mannerly, or choose another with --database"
    )]
    Newer { found: usize, known: usize },
    #[error("the database is read-only; make its file and its folder writable")]
    ReadOnly,
    #[error("the database's disk is full; free some space and try again")]
    Full,
    #[error("the database's disk is full or failing ({0}); free some space and try again")]
    Disk(String),
    #[error("another program keeps the database locked; stop it and try again")]
    Locked,
    #[error("the database is damaged ({0}); restore it from a backup")]
    Damaged(String),
    #[error("cannot use the database ({0}); check that its server runs, and the URL of --database")]
    Unavailable(String),
    #[error("this node has lost its lease, so its write was refused")]
    Fenced,
    #[error("the database failed: {0}")]
    Other(String),
}

impl Error {
    /// The work panicked, or the runtime shut down under it.
    pub(crate) fn aborted() -> Self {
        Self::Other("the transaction was aborted".to_owned())
    }
}
