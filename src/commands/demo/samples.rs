//! One loopback server for all sample sites. Each has a name under `localhost`, which needs no
//! name server (<https://www.rfc-editor.org/rfc/rfc6761#section-6.3>) and makes it a site of its own.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::HOST;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use mannerly_fetch::Clock;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::blogs::Blogs;
use super::shop::Shop;
use super::shop_pages;

pub struct Samples {
    port: u16,
    _server: AbortOnDropHandle<io::Result<()>>,
}

impl Samples {
    pub async fn start(clock: Clock) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let sites = Arc::new((Shop::new(port), Blogs::new(clock, port)));
        let server = axum::serve(listener, Router::new().fallback(answer).with_state(sites));
        Ok(Self { port, _server: AbortOnDropHandle::new(tokio::spawn(server.into_future())) })
    }

    pub fn url(&self, site: &str, path: &str) -> Url {
        let url = format!("http://{site}.localhost:{}{path}", self.port);
        Url::parse(&url).expect("sample names are plain")
    }
}

async fn answer(State(sites): State<Arc<(Shop, Blogs)>>, uri: Uri, headers: HeaderMap) -> Response {
    let (shop, blogs) = &*sites;
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    match host.and_then(|host| host.split('.').next()).unwrap_or_default() {
        "shop" => shop.answer(uri.path()).await,
        "reviews" => shop_pages::reviews(uri.path()),
        name => blogs.answer(name, &headers),
    }
}
