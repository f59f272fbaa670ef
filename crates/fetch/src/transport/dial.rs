//! Opens connections. The address guard is applied here, to the addresses that are dialled.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::net::{TcpSocket, TcpStream};
use tokio::time::timeout;
use tokio_util::either::Either;
use url::{Host, Url};

use super::connection::Connection;
use super::dns::Dns;
use super::proxy::{TunnelError, tunnel};
use super::tls::{HTTP2, TlsClient, certificate_required};
use crate::error::root_cause;
use crate::guard::Guard;
use crate::lane::Requester;
use crate::routes::{Proxy, RouteKind};
use crate::{Error, Route};

/// How long one address may stay silent when there is another to try.
const TIMEOUT_PER_ADDRESS: Duration = Duration::from_secs(4);

pub(super) struct Dialler {
    dns: Dns,
    pub(super) tls: TlsClient,
}

impl Dialler {
    pub(super) fn new(sockets: usize) -> Self {
        Self { dns: Dns::new(sockets), tls: TlsClient::default() }
    }

    pub(super) async fn dial(
        &self,
        url: &Url,
        guard: Guard<'_>,
        route: Option<&Route>,
        offers_http2: bool,
        requester: Requester<'_>,
    ) -> Result<Connection, Error> {
        let (host, port) = host_and_port(url)?;
        let found = self.dns.resolve(&host, requester).await?;
        let allowed: Vec<_> =
            found.iter().copied().filter(|&address| guard.allows(address)).collect();
        let Some(&first) = allowed.first() else {
            return Err(Error::AddressNotAllowed { host: host.to_string() });
        };
        let is_tls = url.scheme() == "https";
        let (socket, remote, forwarded) = match route {
            Some(route @ Route { kind: RouteKind::Proxy(proxy), .. }) => {
                let remote = SocketAddr::new(first, port);
                // A proxy that forwards resolves the host itself, and may pick any of its addresses.
                let may_forward = !is_tls && allowed == found;
                let (socket, forwarded) =
                    self.dial_through(route, proxy, &host, remote, may_forward, requester).await?;
                (socket, remote, forwarded)
            }
            _ => {
                let source = route.and_then(Route::bound_address);
                let connected = connect(&allowed, port, source).await;
                let (socket, remote) = connected.map_err(|error| failure(&host, port, &error))?;
                (socket, remote, false)
            }
        };
        let (connection, lacks_certificate) = if is_tls {
            let (socket, was_asked) = self.tls.secure(&host, socket, offers_http2).await?;
            let is_http2 = socket.get_ref().1.alpn_protocol() == Some(HTTP2);
            let socket = Either::Right(Box::new(socket));
            if is_http2 {
                (Connection::http2(socket, remote).await, was_asked)
            } else {
                (Connection::http1(socket, remote).await, was_asked)
            }
        } else {
            (Connection::http1(Either::Left(socket), remote).await, false)
        };
        let mut connection = match connection {
            Ok(connection) => connection,
            Err(_) if lacks_certificate => return Err(certificate_required(host.to_string())),
            Err(error) => {
                return Err(Error::Connection {
                    host: host.to_string(),
                    cause: root_cause(&error),
                });
            }
        };
        connection.forwarded = forwarded;
        connection.lacks_certificate = lacks_certificate;
        Ok(connection)
    }

    /// Many proxies tunnel to port 443 only, and are given a plain HTTP request to forward. Also
    /// returns whether this one must be.
    async fn dial_through(
        &self,
        route: &Route,
        proxy: &Proxy,
        host: &Host<&str>,
        remote: SocketAddr,
        may_forward: bool,
        requester: Requester<'_>,
    ) -> Result<(TcpStream, bool), Error> {
        if !may_forward || matches!(host, Host::Domain(_)) {
            match tunnel(self.dial_proxy(route, proxy, requester).await?, proxy, remote).await {
                Ok(socket) => return Ok((socket, false)),
                Err(TunnelError::Declined(_)) if may_forward => {}
                Err(error) => return Err(route.failure(error)),
            }
        }
        Ok((self.dial_proxy(route, proxy, requester).await?, true))
    }

    /// The operator named the proxy, so its own address is not guarded.
    async fn dial_proxy(
        &self,
        route: &Route,
        proxy: &Proxy,
        requester: Requester<'_>,
    ) -> Result<TcpStream, Error> {
        let (host, port) = host_and_port(&proxy.url)?;
        let addresses = self.dns.resolve(&host, requester).await.map_err(|error| match error {
            Error::GaveWay => error,
            _ => route.failure(error),
        })?;
        let unreachable =
            |error| route.failure(format!("its proxy {host}:{port} is down: {error}"));
        Ok(connect(&addresses, port, None).await.map_err(unreachable)?.0)
    }
}

fn failure(host: &Host<&str>, port: u16, error: &io::Error) -> Error {
    let host = host.to_string();
    match error.kind() {
        io::ErrorKind::ConnectionRefused => Error::ConnectionRefused { host, port },
        _ => Error::Connection { host, cause: error.to_string() },
    }
}

fn host_and_port(url: &Url) -> Result<(Host<&str>, u16), Error> {
    url.host().zip(url.port_or_known_default()).ok_or(Error::BadUrl("it has no host"))
}

/// Tries one address after another. If all fail, the first one's failure is the one to tell.
async fn connect(
    addresses: &[IpAddr],
    port: u16,
    source: Option<IpAddr>,
) -> io::Result<(TcpStream, SocketAddr)> {
    let reachable =
        |address: &&IpAddr| source.is_none_or(|ours| ours.is_ipv4() == address.is_ipv4());
    let mut addresses = addresses.iter().filter(reachable).peekable();
    let mut first_failure = None;
    while let Some(&address) = addresses.next() {
        let remote = SocketAddr::new(address, port);
        let attempt = connect_to(remote, source);
        let result = if addresses.peek().is_none() {
            attempt.await
        } else {
            timeout(TIMEOUT_PER_ADDRESS, attempt).await.unwrap_or_else(|late| Err(late.into()))
        };
        match result {
            Ok(socket) => return Ok((socket, remote)),
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
    }
    Err(first_failure.unwrap_or_else(|| io::ErrorKind::HostUnreachable.into()))
}

async fn connect_to(remote: SocketAddr, source: Option<IpAddr>) -> io::Result<TcpStream> {
    let socket = if remote.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_nodelay(true)?;
    if let Some(source) = source {
        socket.bind(SocketAddr::new(source, 0))?;
    }
    socket.connect(remote).await
}
