use mannerly_formats::urls::UrlError;
use mannerly_policy::Note;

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
    /// Something outside stood in the way: a site, a file or a socket.
    #[error("{0}")]
    Failed(Note),
    #[error(transparent)]
    Store(#[from] mannerly_store::Error),
}

impl From<UrlError> for Error {
    fn from(error: UrlError) -> Self {
        Self::Invalid(error.into())
    }
}
