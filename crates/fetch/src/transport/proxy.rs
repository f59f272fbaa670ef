//! Tunnels through an HTTP proxy: <https://www.rfc-editor.org/rfc/rfc9110#section-9.3.6>

use std::net::SocketAddr;

use bytes::Bytes;
use http::StatusCode;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http_body_util::Empty;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::routes::Proxy;

#[derive(Debug, thiserror::Error)]
pub(super) enum TunnelError {
    #[error("its proxy answered {0}")]
    Declined(StatusCode),
    #[error("its proxy broke off: {0}")]
    Broken(#[from] hyper::Error),
    #[error(transparent)]
    Unsendable(#[from] http::Error),
}

/// Asks for an address and not a name, so that the proxy dials what the address guard saw.
pub(super) async fn tunnel(
    socket: TcpStream,
    proxy: &Proxy,
    to: SocketAddr,
) -> Result<TcpStream, TunnelError> {
    let mut request = http::Request::connect(to.to_string()).header(HOST, to.to_string());
    if let Some(login) = &proxy.login {
        request = request.header(PROXY_AUTHORIZATION, login);
    }
    let (mut sender, driver) = http1::handshake(TokioIo::new(socket)).await?;
    let response = sender.send_request(request.body(Empty::<Bytes>::new())?);
    let accepted = async {
        let status = response.await?.status();
        if status.is_success() { Ok(()) } else { Err(TunnelError::Declined(status)) }
    };
    let handed_back = async { Ok(driver.without_shutdown().await?) };
    let ((), parts) = tokio::try_join!(biased; accepted, handed_back)?;
    Ok(parts.io.into_inner())
}
