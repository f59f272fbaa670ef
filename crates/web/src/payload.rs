//! Request bodies, bounded in size, in time and in sum.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use futures_util::StreamExt;
use mannerly_fetch::Size;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use crate::app::App;
use crate::problem::{Problem, Result};

/// A client has to send this much within each `client_timeout`, so a slow one cannot stay for ever.
const MIN_PROGRESS: usize = 64 << 10;

/// A body that counts against [`App::body_memory`] until it is dropped.
struct CountedBody {
    bytes: Vec<u8>,
    reserved: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for CountedBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A whole body. Use it in place of axum's `Bytes`, which waits for ever.
pub struct Payload(pub Bytes);

impl Payload {
    /// For a route whose limit is not the configured `max_body`.
    pub async fn read(body: Body, limit: Size, app: &App) -> Result<Self> {
        if body.size_hint().lower() > limit.bytes() as u64 {
            return Err(too_large(limit));
        }
        let timeout = app.service.engine().config().serve.client_timeout;
        let mut pieces = body.into_data_stream();
        let mut buffer = CountedBody { bytes: Vec::new(), reserved: reserve(app, 0)? };
        let mut deadline = Instant::now() + timeout;
        while let Some(piece) =
            timeout_at(deadline, pieces.next()).await.map_err(|_| too_slow(timeout))?
        {
            let piece = piece.map_err(|_| broken())?;
            let length = buffer.bytes.len() + piece.len();
            if length > limit.bytes() {
                return Err(too_large(limit));
            }
            if length / MIN_PROGRESS > buffer.bytes.len() / MIN_PROGRESS {
                deadline = Instant::now() + timeout;
            }
            buffer.reserved.merge(reserve(app, piece.len())?);
            buffer.bytes.extend_from_slice(&piece);
        }
        Ok(Self(Bytes::from_owner(buffer)))
    }
}

impl FromRequest<App> for Payload {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        Self::read(request.into_body(), app.service.engine().config().serve.max_body, app).await
    }
}

fn reserve(app: &App, bytes: usize) -> Result<OwnedSemaphorePermit> {
    let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
    app.body_memory.clone().try_acquire_many_owned(bytes).map_err(|_| {
        let detail = "too many large requests are under way; try again shortly";
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
    })
}

fn too_large(limit: Size) -> Problem {
    let detail = format!("the body is past the limit of {limit}; send it in parts");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
}

pub fn too_slow(timeout: Duration) -> Problem {
    let detail = format!("the request came too slowly; the service waits {timeout:?} for it");
    Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", detail)
}

fn broken() -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "broken_body", "the body ended early or is ill-framed")
}
