//! HTTP/2's error codes, from a server on loopback.

use bytes::Bytes;
use h2::Reason;
use http::{HeaderMap, Version};
use mannerly_testkit::{Certificate, Http2Fault as Fault, Server};
use rustls::client::WebPkiServerVerifier;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::tls::{self, TlsClient};
use super::*;
use crate::guard::Guard;
use crate::lane::Lane;
use crate::network::MaySend;
use crate::stopwatch::Stopwatch;
use crate::{Purpose, SiteOwnership};

fn trusting(pem: &str) -> TlsClient {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()).unwrap();
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), tls::provider());
    TlsClient(tls::connector(verifier.build().unwrap()).into())
}

struct Pair {
    transport: Transport,
    server: Server,
}

impl Pair {
    fn new(faults: impl IntoIterator<Item = Fault>) -> Self {
        let certificate = Certificate::for_host("127.0.0.1");
        let mut transport = Transport::new(&Limits::default(), SlotBudget::new(8));
        transport.dialler.tls = trusting(&certificate.pem());
        Self { transport, server: Server::builder().tls(&certificate).start_with_faults(faults) }
    }

    async fn get(&self) -> Result<Bytes, Error> {
        self.get_if(&|| Ok(())).await
    }

    async fn get_if(&self, may_send: MaySend<'_>) -> Result<Bytes, Error> {
        let outgoing = Outgoing {
            request: &Request::get(self.server.url("/").parse().unwrap(), Purpose::Validator),
            headers: HeaderMap::new(),
            guard: Guard::Open,
            limits: &Limits::default(),
            route: None,
            lane: Lane::Ordinary,
            stopwatch: &Stopwatch::start(),
            ownership: &SiteOwnership::default(),
            may_send,
            resends: true,
        };
        self.transport.send(outgoing, &mut |_| false).await?.body.into_bytes()
    }

    fn versions(&self) -> Vec<Version> {
        self.server.requests().iter().map(|request| request.version).collect()
    }
}

#[tokio::test]
async fn a_server_that_requires_http1_gets_it_from_then_on() {
    for fault in [Fault::Reset, Fault::GoAway] {
        let pair = Pair::new([fault(Reason::HTTP_1_1_REQUIRED)]);
        assert_eq!(pair.get().await.unwrap(), "ok");
        pair.transport.pool.trim(0);
        assert_eq!(pair.get().await.unwrap(), "ok");
        assert_eq!(pair.versions(), [Version::HTTP_2, Version::HTTP_11, Version::HTTP_11]);
    }
}

#[tokio::test]
async fn a_demand_for_http1_during_a_body_holds_for_the_next_request() {
    let pair = Pair::new([Fault::ResetInBody(Reason::HTTP_1_1_REQUIRED)]);
    assert!(matches!(pair.get().await, Err(Error::BadResponse { .. })));
    assert_eq!(pair.get().await.unwrap(), "ok");
    assert_eq!(pair.versions(), [Version::HTTP_2, Version::HTTP_11]);
}

#[tokio::test]
async fn a_refused_stream_is_sent_again_three_times_at_most() {
    let pair = Pair::new([Fault::Reset(Reason::REFUSED_STREAM); 3]);
    assert_eq!(pair.get().await.unwrap(), "ok");
    assert_eq!(pair.versions(), [Version::HTTP_2; 4]);

    let pair = Pair::new([Fault::Reset(Reason::REFUSED_STREAM); 4]);
    assert!(matches!(pair.get().await, Err(Error::Connection { .. })));
    assert_eq!(pair.versions().len(), 4);
}

#[tokio::test]
async fn a_request_that_a_closing_server_never_took_up_is_sent_again() {
    let pair = Pair::new([Fault::GoAwayAtOnce(Reason::NO_ERROR)]);
    assert_eq!(pair.get().await.unwrap(), "ok");
}

#[tokio::test]
async fn a_request_is_not_sent_again_into_a_pause() {
    let pair = Pair::new([Fault::Reset(Reason::REFUSED_STREAM)]);
    let may_send = || if pair.versions().is_empty() { Ok(()) } else { Err(Error::Paused) };
    assert_eq!(pair.get_if(&may_send).await, Err(Error::Paused));
    assert_eq!(pair.versions().len(), 1);
}

#[tokio::test]
async fn another_error_code_on_a_new_connection_is_a_failure() {
    for fault in [Fault::Reset(Reason::INTERNAL_ERROR), Fault::GoAway(Reason::NO_ERROR)] {
        let pair = Pair::new([fault]);
        assert!(matches!(pair.get().await, Err(Error::Connection { .. })), "{fault:?}");
        assert_eq!(pair.versions().len(), 1);
    }
}

#[tokio::test]
async fn enhance_your_calm_is_named_and_never_sent_again() {
    let calm = Err(Error::EnhanceYourCalm { host: "127.0.0.1".to_owned() });
    for fault in [Fault::Reset, Fault::GoAway, Fault::ResetInBody, Fault::GoAwayInBody] {
        let fault = fault(Reason::ENHANCE_YOUR_CALM);
        let fresh = Pair::new([fault]);
        assert_eq!(fresh.get().await, calm, "{fault:?}");
        assert_eq!(fresh.versions().len(), 1);

        let kept = Pair::new([Fault::None, fault]);
        kept.get().await.unwrap();
        assert_eq!(kept.get().await, calm, "{fault:?}");
        let [first, second] = &kept.server.requests()[..] else { panic!("{fault:?}") };
        assert_eq!(first.peer, second.peer);
        assert_eq!(kept.get().await.unwrap(), "ok");
    }
    assert_eq!(Pair::new([Fault::GoAwayAtOnce(Reason::ENHANCE_YOUR_CALM)]).get().await, calm);
}
