//! One client's connection, from its first byte to its last.

use std::io::Write;
use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::app::App;
use crate::payload::too_slow;
use crate::problem::{self, Problem};

const MAX_HEAD_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(2);

pub async fn serve(stream: TcpStream, peer: SocketAddr, router: Router, app: App) {
    set_options(&stream);
    let client_timeout = app.service.engine().config().serve.client_timeout;
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(client_timeout)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);

    let Some(result) = app.stop.run_until_cancelled(&mut connection).await else {
        Pin::new(&mut connection).graceful_shutdown();
        // We are stopping, so an error no longer matters here.
        let _ = connection.await;
        return;
    };
    let parts = connection.into_parts();
    let timed_out = result.is_err_and(|error| error.is_timeout()) && !parts.read_buf.is_empty();
    let response = if timed_out { raw_response(&too_slow(client_timeout)) } else { String::new() };
    let closing = close(parts.io.into_inner(), response);
    app.stop.run_until_cancelled(timeout(LINGER, closing)).await;
}

/// Failing to set an option costs only what the option would have gained.
fn set_options(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
    // Drops a client that has stopped reading, which no timer of hyper's does.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_user_timeout(Some(mannerly_policy::MINUTE));
}

/// Reads on for a moment, since closing with bytes unread resets the connection, and a client that
/// is still sending would lose our answer: <https://www.rfc-editor.org/rfc/rfc9112#section-9.6>
async fn close(mut stream: TcpStream, response: String) -> io::Result<u64> {
    stream.write_all(response.as_bytes()).await?;
    stream.shutdown().await?;
    io::copy(&mut stream, &mut io::sink()).await
}

/// Answers and hangs up, without waiting for anything.
pub fn reject(stream: TcpStream, problem: &Problem) {
    let _ = stream.into_std().and_then(|mut stream| stream.write(raw_response(problem).as_bytes()));
}

/// For when there is no whole request for hyper to answer.
fn raw_response(problem: &Problem) -> String {
    let body = problem.to_json();
    format!(
        "HTTP/1.1 {}\r\ncontent-type: {}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
        problem.status,
        problem::MEDIA_TYPE,
        body.len()
    )
}
