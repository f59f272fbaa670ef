//! Who may use the service: tokens, sign-in links and browser sessions.

mod authenticator;
mod secret;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use authenticator::PROBE_TIMEOUT;
pub use authenticator::{Authenticator, Grant, SESSION_LIFETIME};
pub use mannerly_store::tokens::Token;
pub use secret::Secret;
pub use tokens::Tokens;

/// What the holder of a token or a session may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Full,
    ReadOnly,
}
