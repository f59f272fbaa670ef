use mannerly_formats::urls::UrlError;
use mannerly_policy::Note;
use mannerly_store::Gap;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was not done. The front ends turn the kind into an exit or HTTP status.
///
/// A failing feed or a broken page is a result, not one of these.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The request or the configuration is wrong in itself.
    #[error("{0}")]
    Invalid(Note),
    #[error("{0}")]
    NotFound(Note),
    #[error("{0}")]
    NotAllowed(Note),
    /// Not in the state that things are in now.
    #[error("{0}")]
    Conflict(Note),
    /// It was there once, and will not be again.
    #[error("{0}")]
    Gone(Note),
    /// Something outside stood in the way: a site, a file or a socket.
    #[error("{0}")]
    Failed(Note),
    #[error(transparent)]
    Store(#[from] mannerly_store::Error),
}

impl Error {
    /// For a cursor into a log of `things` that cannot be resumed.
    pub(crate) fn gap(gap: Gap, things: &str, way_out: &str) -> Self {
        let (code, cause) = match gap {
            Gap::Expired => {
                ("cursor_too_old", format!("is too old: retention has removed {things} after it"))
            }
            Gap::Unknown => (
                "cursor_ahead",
                format!("is ahead of this database's {things}, as after a backup was restored"),
            ),
        };
        Self::Gone(Note::new(code, format!("the cursor {cause}; {way_out}")))
    }
}

impl From<UrlError> for Error {
    fn from(error: UrlError) -> Self {
        Self::Invalid(error.into())
    }
}

/// For work inside a transaction: the store must see its own errors, to undo it.
pub(crate) fn lift_store_error<T>(result: Result<T>) -> mannerly_store::Result<Result<T>> {
    match result {
        Err(Error::Store(error)) => Err(error),
        other => Ok(other),
    }
}
