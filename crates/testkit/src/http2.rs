//! An HTTP/2 server that ends requests with error codes.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use h2::Reason;
use http::Response;
use parking_lot::Mutex;
use tokio::io::{self, AsyncRead, AsyncWrite};
use tokio::time::timeout;

use crate::server::{Log, Service};
use crate::{Reply, Request, Server, ServerBuilder};

/// How long the server goes on writing, so that the start of a response is out before a fault.
const FLUSH: Duration = Duration::from_millis(50);

/// What the server does with one request.
#[derive(Debug, Clone, Copy)]
pub enum Http2Fault {
    None,
    Reset(Reason),
    ResetInBody(Reason),
    /// Names the request as one that it took up, and closes the connection.
    GoAway(Reason),
    GoAwayInBody(Reason),
    /// Closes a new connection before it takes up any request.
    GoAwayAtOnce(Reason),
}

type Faults = Arc<Mutex<VecDeque<Http2Fault>>>;

impl ServerBuilder {
    /// Needs TLS. HTTP/2 requests meet the faults in turn; all others are answered with `ok`.
    pub fn start_with_faults(self, faults: impl IntoIterator<Item = Http2Fault>) -> Server {
        let faults: Faults = Arc::new(Mutex::new(faults.into_iter().collect()));
        let http1 = Service::new(|_| Reply::html("ok"));
        let tls = self.tls.clone().unwrap();
        self.listen(http1.log.clone(), move |stream, peer| {
            let (http1, tls, faults) = (http1.clone(), tls.clone(), faults.clone());
            async move {
                let Ok(mut stream) = tls.accept(stream).await else { return };
                if stream.get_ref().1.alpn_protocol() != Some(b"h2") {
                    return http1.serve(stream, peer).await;
                }
                // Clients hang up on purpose. Closing with bytes unread would reset the socket.
                let _ = serve(&mut stream, peer, &faults, &http1.log).await;
                let _ = io::copy(&mut stream, &mut io::sink()).await;
            }
        })
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: SocketAddr,
    faults: &Faults,
    log: &Log,
) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    let at_once = faults.lock().pop_front_if(|fault| matches!(fault, Http2Fault::GoAwayAtOnce(_)));
    if let Some(Http2Fault::GoAwayAtOnce(reason)) = at_once {
        connection.abrupt_shutdown(reason);
    }
    while let Some(accepted) = connection.accept().await {
        let (request, mut respond) = accepted?;
        log.lock().push(Request {
            method: request.method().clone(),
            target: request.uri().path_and_query().map_or_else(String::new, ToString::to_string),
            version: request.version(),
            headers: request.headers().clone(),
            body: Bytes::new(),
            peer,
            at: Instant::now(),
            concurrent: 1,
        });
        let fault = faults.lock().pop_front().unwrap_or(Http2Fault::None);
        match fault {
            Http2Fault::None => {
                respond.send_response(Response::new(()), false)?.send_data("ok".into(), true)?;
            }
            Http2Fault::Reset(reason) => respond.send_reset(reason),
            Http2Fault::GoAway(reason) | Http2Fault::GoAwayAtOnce(reason) => {
                connection.abrupt_shutdown(reason);
            }
            Http2Fault::ResetInBody(reason) | Http2Fault::GoAwayInBody(reason) => {
                let mut body = respond.send_response(Response::new(()), false)?;
                body.send_data("o".into(), false)?;
                let _ = timeout(FLUSH, connection.accept()).await;
                if matches!(fault, Http2Fault::ResetInBody(_)) {
                    body.send_reset(reason);
                } else {
                    connection.abrupt_shutdown(reason);
                }
            }
        }
    }
    Ok(())
}
