//! Why a request brought no response. Messages name hosts only, so they never hold a credential.

use std::io;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use mannerly_policy::{Note, words};
use url::Url;

use crate::limits::Size;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Error {
    #[error("{domain} has opted out, so nothing is requested from it; see `mannerly optout list`")]
    OptedOut { domain: String },
    #[error("{host} is not at a public address; to allow its network, use --allow-network CIDR")]
    AddressNotAllowed { host: String },
    #[error("the URL cannot be requested: {0}")]
    BadUrl(&'static str),
    #[error("the URL is longer than the limit of {0}; `url` under [limits] raises it")]
    UrlTooLong(Size),
    #[error("the site asked for a pause before the request was sent")]
    Paused,
    #[error("the request was slow, and gave way to others")]
    GaveWay,
    #[error("the request failed while this process stood still")]
    Frozen,
    #[error("{host} asked for fewer requests (HTTP/2's ENHANCE_YOUR_CALM); try again later")]
    EnhanceYourCalm { host: String },

    #[error("there is no host named {host}; check the spelling")]
    NoSuchHost { host: String },
    #[error("the name {host} could not be resolved ({cause}); check the spelling and the network")]
    Dns { host: String, cause: String },
    #[error("{host} refused the connection on port {port}; check that a server listens there")]
    ConnectionRefused { host: String, port: u16 },
    #[error("the connection to {host} failed ({cause}); try again later")]
    Connection { host: String, cause: String },
    /// The cause comes with its way out, here and in [`Error::Tls`].
    #[error("the certificate of {host} is not valid: {cause}")]
    BadCertificate { host: String, cause: String },
    #[error(
        "the certificate of {host} is self-signed and marked as an authority, which no server's may \
         be; make one with `openssl req -x509 -addext basicConstraints=critical,CA:FALSE \
         -addext subjectAltName=...`, and name it in SSL_CERT_FILE"
    )]
    #[strum(serialize = "bad_certificate")]
    AuthorityAsServer { host: String },
    #[error("the TLS handshake with {host} failed: {cause}")]
    Tls { host: String, cause: String },
    #[error(
        "{host} timed out: no response within {}; `header_timeout` under [limits] allows more",
        words::duration(*limit)
    )]
    Timeout { host: String, limit: Duration },
    #[error(
        "{host} timed out: the response was not complete within {}; `total_timeout` under \
         [limits] allows more",
        words::duration(*limit)
    )]
    BodyTimeout { host: String, limit: Duration },
    #[error("{host} sent a broken response ({cause})")]
    BadResponse { host: String, cause: String },
    #[error("the route {route} failed ({cause})")]
    Route { route: String, cause: String },

    #[error("the response's headers are larger than the limit of {0}")]
    HeadersTooLarge(Size),
    #[error("the body is larger than the limit of {limit}; `{setting}` under [limits] raises it")]
    TooLarge { limit: Size, setting: &'static str },
    #[error("more than the limit of {0} redirects; `redirects` under [limits] raises it")]
    TooManyRedirects(usize),
    #[error("the redirects form a loop")]
    RedirectLoop,
    #[error("the redirect leads to no http or https URL")]
    BadRedirect,
}

impl Error {
    /// Nothing was sent, because of an opt-out or the address guard.
    pub fn is_disallowed(&self) -> bool {
        matches!(self, Self::OptedOut { .. } | Self::AddressNotAllowed { .. })
    }

    pub(crate) fn was_never_sent(&self) -> bool {
        self.is_disallowed() || matches!(self, Self::BadUrl(_) | Self::UrlTooLong(_) | Self::Paused)
    }

    /// The way to the server failed, so another try or another route may do better.
    pub fn is_network(&self) -> bool {
        matches!(
            self,
            Self::NoSuchHost { .. }
                | Self::Dns { .. }
                | Self::ConnectionRefused { .. }
                | Self::Connection { .. }
                | Self::BadCertificate { .. }
                | Self::AuthorityAsServer { .. }
                | Self::Tls { .. }
                | Self::Timeout { .. }
                | Self::BodyTimeout { .. }
                | Self::BadResponse { .. }
                | Self::Route { .. }
        )
    }

    pub fn note(&self) -> Note {
        Note::new(self.into(), self.to_string())
    }
}

/// What the configuration asks for, and this machine cannot give.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("two routes are named {0:?}; give each a name of its own")]
    RouteNamedTwice(String),
    #[error("the route {route:?} cannot bind {address} ({cause}); name an address of this machine")]
    CannotBind { route: String, address: IpAddr, cause: io::Error },
    #[error("the route {route:?} finds no browser {program}; install Chromium, or give its path")]
    NoBrowser { route: String, program: PathBuf },
    #[error("cannot read the signing key {path}: {cause}; `mannerly keys generate` makes one")]
    UnreadableKey { path: PathBuf, cause: String },
}

pub(crate) fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().to_owned()
}

/// The innermost cause: the layers above it only say that something below them failed.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
