use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AsHeaderName, LOCATION};
use http::{HeaderMap, StatusCode, Version};
use url::Url;

use crate::Error;

#[derive(Debug)]
pub struct Response {
    pub head: Head,
    pub body: Body,
}

impl Response {
    /// Copies the body, for a response that may have to wait long.
    pub fn leave_buffer_budget(&mut self) {
        if let Body::Read(bytes) = &mut self.body {
            *bytes = Bytes::copy_from_slice(bytes);
        }
    }
}

#[derive(Debug)]
pub struct Head {
    pub status: StatusCode,
    pub version: Version,
    /// As received: Content-Encoding and Content-Length describe the body before decompression.
    pub headers: HeaderMap,
    /// The address that answered, where a socket of ours was connected to it.
    pub remote: Option<SocketAddr>,
    /// The request's headers, if it asked to be recorded. Credentials are marked as sensitive.
    pub sent: Option<HeaderMap>,
    /// How long the server took, to the end of the body once that has been read.
    pub(crate) took: Duration,
}

impl Head {
    /// For a response that came from no server.
    pub fn local(status: StatusCode, headers: HeaderMap) -> Self {
        let (version, took) = (Version::HTTP_11, Duration::ZERO);
        Self { status, version, headers, remote: None, sent: None, took }
    }

    /// A header's value, if it is there and is UTF-8.
    pub fn text(&self, name: impl AsHeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Where this response to `url` redirects, or `None` if it is not a redirect.
    pub fn redirect(&self, url: &Url) -> Option<Result<Url, Error>> {
        if !matches!(self.status.as_u16(), 300..=303 | 307 | 308) {
            return None;
        }
        // Bytes outside ASCII keep their value, whatever their encoding.
        let location = self.headers.get(LOCATION)?.as_bytes();
        let location = percent_encoding::percent_encode(location, percent_encoding::CONTROLS);
        let target = url.join(&location.to_string()).ok();
        Some(target.filter(|to| matches!(to.scheme(), "http" | "https")).ok_or(Error::BadRedirect))
    }
}

#[derive(Debug)]
pub enum Body {
    /// Whole and decompressed. It counts against the budget of buffered bytes until it is
    /// dropped, so drop it before waiting for another.
    Read(Bytes),
    /// Not wanted.
    Skipped,
    /// Past the limit, too slow, cut short or wrongly compressed.
    Failed(Error),
}

impl Body {
    /// A skipped body counts as empty.
    pub fn into_bytes(self) -> Result<Bytes, Error> {
        match self {
            Self::Read(bytes) => Ok(bytes),
            Self::Skipped => Ok(Bytes::new()),
            Self::Failed(error) => Err(error),
        }
    }
}
