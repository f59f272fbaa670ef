//! URLs as people type them, as a crawl compares them, and as others may see them.

mod mask;
mod normal;
mod typed;

pub(crate) use mask::logins;
pub use mask::{
    HIDDEN, are_same_but_for_login, has_login, have_same_login, masked, may_forward_credentials,
    with_login_hidden, with_login_of, without_credentials, without_logins,
};
pub(crate) use normal::normal_escapes;
pub use normal::normalise;
pub(crate) use typed::quotable;
pub use typed::{UrlError, parse_typed, parse_typed_whole};
use url::Url;

/// The longest URL that is taken, in bytes.
pub const MAX_LENGTH: usize = 8 * 1024;

/// Whether Mannerly can request it: `http` or `https`.
pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
