//! Notices when a server asks for a client certificate. We never have one.
//!
//! A server that insists may simply hang up, and in TLS 1.3 it does so only after our side of the
//! handshake is over. So its request is the one sure sign of the cause.

use std::cell::Cell;
use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::sign::CertifiedKey;

use crate::Error;

tokio::task_local! {
    /// All connections share one resolver, or rustls would resume no session.
    static WAS_ASKED: Cell<bool>;
}

#[derive(Debug)]
pub(super) struct NoCertificate;

impl ResolvesClientCert for NoCertificate {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let _ = WAS_ASKED.try_with(|was_asked| was_asked.set(true));
        None
    }

    fn has_certs(&self) -> bool {
        false
    }
}

/// The result of `handshake`, and whether the server asked for a certificate in it.
pub(super) async fn noticing<T>(handshake: impl Future<Output = T>) -> (T, bool) {
    WAS_ASKED.scope(Cell::new(false), async { (handshake.await, WAS_ASKED.with(Cell::get)) }).await
}

/// For a server that asked, and then ended the connection without a response.
pub(in crate::transport) fn certificate_required(host: String) -> Error {
    let cause = "the server requires a client certificate, and Mannerly has none; ask its owner \
        for a URL that needs none";
    Error::Tls { host, cause: cause.to_owned() }
}
