use std::io;
use std::sync::{Arc, OnceLock};

use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig, ConfigBuilder, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use url::Host;

use crate::Error;

pub(super) const HTTP2: &[u8] = b"h2";
const HTTP1: &[u8] = b"http/1.1";

/// Reads the platform's roots, or those of `SSL_CERT_FILE`, when the first connection needs them.
#[derive(Default)]
pub(super) struct TlsClient(pub(super) OnceLock<Result<TlsConnector, rustls::Error>>);

impl TlsClient {
    pub(super) async fn secure(
        &self,
        host: &Host<&str>,
        socket: TcpStream,
        offers_http2: bool,
    ) -> Result<TlsStream<TcpStream>, Error> {
        let connector = self.0.get_or_init(connector).as_ref().map_err(|error| {
            Error::BadCertificate { host: host.to_string(), cause: error.to_string() }
        })?;
        let name = match *host {
            Host::Domain(name) => ServerName::try_from(name.to_owned())
                .map_err(|_| Error::BadUrl("its host is not a valid name"))?,
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        let protocols =
            if offers_http2 { vec![HTTP2.into(), HTTP1.into()] } else { vec![HTTP1.into()] };
        let handshake = connector.with_alpn(protocols).connect(name, socket);
        handshake.await.map_err(|error| failure(host, &error))
    }
}

fn connector() -> Result<TlsConnector, rustls::Error> {
    let config = builder()?.with_platform_verifier()?.with_no_client_auth();
    Ok(Arc::new(config).into())
}

pub(super) fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

fn failure(host: &Host<&str>, error: &io::Error) -> Error {
    let host = host.to_string();
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::Other(fault)))
            if fault.to_string() == "CaUsedAsEndEntity" =>
        {
            Error::AuthorityAsServer { host }
        }
        Some(rustls::Error::InvalidCertificate(fault)) => {
            Error::BadCertificate { host, cause: in_words(fault) }
        }
        Some(rustls::Error::InvalidMessage(_)) => {
            Error::Tls { host, cause: "the server does not speak TLS".to_owned() }
        }
        _ => Error::Tls { host, cause: error.to_string() },
    }
}

fn in_words(fault: &CertificateError) -> String {
    use CertificateError as Fault;
    match fault {
        Fault::Expired | Fault::ExpiredContext { .. } => "it has expired",
        Fault::NotValidYet | Fault::NotValidYetContext { .. } => "its time has not begun",
        Fault::NotValidForName | Fault::NotValidForNameContext { .. } => "it is for another name",
        Fault::UnknownIssuer | Fault::BadSignature => "no trusted authority signed it",
        other => return other.to_string(),
    }
    .to_owned()
}
