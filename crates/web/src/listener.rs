//! The sockets that the service listens on.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use mannerly_engine::serve::Service;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::app::App;
use crate::problem::Problem;
use crate::{connection, router};

/// How long requests in flight get once the service stops.
const GRACE: Duration = Duration::from_secs(10);
const WAIT_AFTER_ERROR: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {cause}; choose another address")]
pub struct BindError {
    address: String,
    cause: io::Error,
}

/// One address for every route, and perhaps another for the public ones alone.
pub struct Listeners {
    pub all: Listener,
    pub public: Option<Listener>,
}

impl Listeners {
    pub async fn bind(all: &str, public: Option<&str>) -> Result<Self, BindError> {
        let all = Listener::bind(all).await?;
        let public = match public {
            Some(address) => Some(Listener::bind(address).await?),
            None => None,
        };
        Ok(Self { all, public })
    }

    /// Answers until `stop`, and then finishes the requests in flight.
    pub async fn serve(self, service: &Service, stop: &CancellationToken) {
        let app = App::new(service.clone(), stop.clone());
        let routers = router::build(&app);
        let public = async {
            if let Some(listener) = self.public {
                listener.serve(routers.public, &app).await;
            }
        };
        tokio::join!(self.all.serve(routers.all, &app), public);
    }
}

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    async fn bind(address: &str) -> Result<Self, BindError> {
        let failed = |cause| BindError { address: address.to_owned(), cause };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket })
    }

    /// Where a client on this machine finds it.
    pub fn url(&self) -> Url {
        let ip = self.address.ip();
        let ip = if ip.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { ip };
        let address = SocketAddr::new(ip, self.address.port());
        Url::parse(&format!("http://{address}")).expect("an IP address and a port make a URL")
    }

    async fn serve(self, router: Router, app: &App) {
        let settings = &app.service.engine().config().serve;
        let mut connections = JoinSet::new();
        while let Some(accepted) = app.stop.run_until_cancelled(self.socket.accept()).await {
            while connections.try_join_next().is_some() {}
            match accepted {
                Ok((stream, peer)) if connections.len() < settings.connections.get() => {
                    connections.spawn(connection::serve(stream, peer, router.clone(), app.clone()));
                }
                Ok((stream, _)) => connection::reject(stream, &too_many_connections()),
                // Most often there are no file descriptors left, and some will come free.
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(WAIT_AFTER_ERROR).await;
                }
            }
        }
        drop(self.socket);
        if timeout(GRACE, connections.join_all()).await.is_err() {
            tracing::warn!("stopped with requests unanswered");
        }
    }
}

fn too_many_connections() -> Problem {
    let detail = "the service has all the connections that it takes; try again shortly";
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "too_many_connections", detail)
}
