use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method, Response, Version};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio_rustls::TlsAcceptor;

use crate::reply::Body;
use crate::{Certificate, Reply};

/// A request as the server received it.
#[derive(Debug, Clone)]
pub struct Request {
    pub method: Method,
    /// The path with its query.
    pub target: String,
    pub version: Version,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Requests on one connection have the same peer.
    pub peer: SocketAddr,
    pub at: Instant,
    /// How many requests were waiting for their headers then, this one included.
    pub concurrent: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

pub(crate) type Log = Arc<Mutex<Vec<Request>>>;

/// An HTTP server on a thread of its own, so that plain and async tests can both use it.
pub struct Server {
    runtime: Option<Runtime>,
    address: SocketAddr,
    scheme: &'static str,
    log: Log,
}

pub struct ServerBuilder {
    host: IpAddr,
    pub(crate) tls: Option<TlsAcceptor>,
}

impl Server {
    /// Plain HTTP on 127.0.0.1.
    pub fn start(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self::builder().start(handler)
    }

    pub fn builder() -> ServerBuilder {
        ServerBuilder { host: Ipv4Addr::LOCALHOST.into(), tls: None }
    }

    /// Answers each request line with bytes that need not be valid HTTP, then hangs up.
    pub fn raw(respond: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let respond = Arc::new(respond);
        Self::builder().listen(Log::default(), move |stream, _| {
            let respond = respond.clone();
            async move {
                let mut lines = BufReader::new(stream).lines();
                let Ok(Some(request_line)) = lines.next_line().await else { return };
                while matches!(lines.next_line().await, Ok(Some(line)) if !line.is_empty()) {}
                let _ = lines.get_mut().write_all(&respond(&request_line)).await;
            }
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.log.lock().iter().map(|request| request.target.clone()).collect()
    }

    pub fn hits(&self, target: &str) -> usize {
        self.log.lock().iter().filter(|request| request.target == target).count()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

impl ServerBuilder {
    /// Another loopback address, which makes it another site.
    pub fn host(mut self, host: impl Into<IpAddr>) -> Self {
        self.host = host.into();
        assert!(self.host.is_loopback());
        self
    }

    /// TLS, offering HTTP/2.
    pub fn tls(mut self, certificate: &Certificate) -> Self {
        self.tls = Some(certificate.acceptor());
        self
    }

    pub fn start(self, handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
        let service = Service::new(handler);
        let tls = self.tls.clone();
        self.listen(service.log.clone(), move |stream, peer| {
            let (service, tls) = (service.clone(), tls.clone());
            async move {
                let Some(tls) = tls else { return service.serve(stream, peer).await };
                if let Ok(stream) = tls.accept(stream).await {
                    service.serve(stream, peer).await;
                }
            }
        })
    }

    pub(crate) fn listen<F: Future<Output = ()> + Send + 'static>(
        self,
        log: Log,
        connected: impl Fn(TcpStream, SocketAddr) -> F + Send + 'static,
    ) -> Server {
        let listener = std::net::TcpListener::bind((self.host, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((stream, peer)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                tokio::spawn(connected(stream, peer));
            }
        });
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Server { runtime: Some(runtime), address, scheme, log }
    }
}

type Handler = dyn FnMut(&Request) -> Reply + Send;

#[derive(Clone)]
pub(crate) struct Service {
    handler: Arc<Mutex<Handler>>,
    pub(crate) log: Log,
    in_flight: Arc<AtomicUsize>,
}

/// Counts a request for as long as it lives, also if the client hangs up.
struct InFlight(Arc<AtomicUsize>);

impl InFlight {
    fn count(counter: &Arc<AtomicUsize>) -> Self {
        counter.fetch_add(1, SeqCst);
        Self(counter.clone())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Service {
    pub(crate) fn new(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self {
            handler: Arc::new(Mutex::new(handler)),
            log: Log::default(),
            in_flight: Arc::default(),
        }
    }

    pub(crate) async fn serve(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        peer: SocketAddr,
    ) {
        let service = service_fn(|request| self.clone().answer(request, peer));
        let builder = auto::Builder::new(TokioExecutor::new());
        // Clients hang up on purpose in many tests.
        let _ = builder.serve_connection(TokioIo::new(stream), service).await;
    }

    async fn answer(
        self,
        request: http::Request<Incoming>,
        peer: SocketAddr,
    ) -> hyper::Result<Response<Body>> {
        let _in_flight = InFlight::count(&self.in_flight);
        let (head, body) = request.into_parts();
        let request = Request {
            method: head.method,
            target: head.uri.path_and_query().map_or_else(String::new, ToString::to_string),
            version: head.version,
            headers: head.headers,
            body: body.collect().await?.to_bytes(),
            peer,
            at: Instant::now(),
            concurrent: self.in_flight.load(SeqCst),
        };
        self.log.lock().push(request.clone());
        let reply = (self.handler.lock())(&request);
        if !reply.delay.is_zero() {
            tokio::time::sleep(reply.delay).await;
        }
        Ok(reply.response)
    }
}
