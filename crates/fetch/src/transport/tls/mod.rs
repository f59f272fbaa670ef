//! The TLS handshake.

mod certificate;
mod client_certificate;
mod failure;

use std::sync::{Arc, OnceLock};

use rustls::ClientConfig;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::io::InspectReader;
use url::Host;

use self::certificate::ExplainingVerifier;
use self::client_certificate::NoCertificate;
pub(super) use self::client_certificate::certificate_required;
use self::failure::Greeting;
use crate::Error;

pub(super) const HTTP2: &[u8] = b"h2";
const HTTP1: &[u8] = b"http/1.1";

pub(super) type TlsSocket = TlsStream<InspectReader<TcpStream, Inspector>>;
type Inspector = Box<dyn FnMut(&[u8]) + Send + Sync>;

/// Reads the platform's roots, or those of `SSL_CERT_FILE`, when the first connection needs them.
#[derive(Default)]
pub(super) struct TlsClient(pub(super) OnceLock<Result<TlsConnector, rustls::Error>>);

impl TlsClient {
    /// Also returns whether the server asked for a client certificate.
    pub(super) async fn secure(
        &self,
        host: &Host<&str>,
        socket: TcpStream,
        offers_http2: bool,
    ) -> Result<(TlsSocket, bool), Error> {
        let connector = self.0.get_or_init(platform_connector).as_ref().map_err(|error| {
            let cause = format!(
                "it cannot be checked ({error}); install the system's root certificates, or name \
                 some in SSL_CERT_FILE"
            );
            Error::BadCertificate { host: host.to_string(), cause }
        })?;
        let name = match *host {
            Host::Domain(name) => ServerName::try_from(name.to_owned())
                .map_err(|_| Error::BadUrl("its host is not a valid name"))?,
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        let protocols =
            if offers_http2 { vec![HTTP2.into(), HTTP1.into()] } else { vec![HTTP1.into()] };

        let greeting = Arc::new(OnceLock::new());
        let noted = greeting.clone();
        let inspector: Inspector = Box::new(move |bytes| {
            noted.get_or_init(|| Greeting::of(bytes));
        });
        let socket = InspectReader::new(socket, inspector);
        let handshake = connector.with_alpn(protocols).connect(name, socket);
        let (secured, wants_certificate) = client_certificate::noticing(handshake).await;
        let socket = secured.map_err(|error| {
            let greeting = greeting.get().copied().unwrap_or(Greeting::Nothing);
            failure::of_handshake(host.to_string(), &error, greeting, wants_certificate)
        })?;
        Ok((socket, wants_certificate))
    }
}

fn platform_connector() -> Result<TlsConnector, rustls::Error> {
    connector(Arc::new(rustls_platform_verifier::Verifier::new(provider())?))
}

pub(super) fn connector(
    verifier: Arc<dyn ServerCertVerifier>,
) -> Result<TlsConnector, rustls::Error> {
    let config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(ExplainingVerifier(verifier)))
        .with_client_cert_resolver(Arc::new(NoCertificate));
    Ok(Arc::new(config).into())
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    /// The error from a server that answers our first message with `bytes`, and hangs up.
    async fn message_after(bytes: &[u8]) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let socket = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (mut server, _) = listener.accept().await.unwrap();
        let answer = async {
            assert!(server.read(&mut [0; 4096]).await.unwrap() > 0);
            server.write_all(bytes).await.unwrap();
            server.shutdown().await.unwrap();
        };
        let client = TlsClient::default();
        let (secured, ()) =
            tokio::join!(client.secure(&Host::Domain("a.org"), socket, true), answer);
        let Err(error @ Error::Tls { .. }) = secured else { panic!("{bytes:?}") };
        error.to_string()
    }

    #[tokio::test]
    async fn each_answer_is_named_and_only_plain_http_is_told_to_write_http() {
        let alert = |code| [21, 3, 3, 0, 2, 2, code];
        for (bytes, cause) in [
            (&b"HTTP/1.1 400 Bad Request\r\n\r\n"[..], "plain HTTP"),
            (b"<!DOCTYPE HTML>\n<html>", "plain HTTP"),
            (b"SSH-2.0-OpenSSH\r\n", "does not speak TLS"),
            (b"", "without an answer"),
            (&[22, 3, 3, 0, 90, 2], "in the middle"),
            (&[22, 3, 3, 0, 4, 2, 0, 0, 0], "faulty"),
            (&alert(40), "no safe cipher suite"),
            (&alert(70), "older than 1.2"),
            (&alert(112), "(SNI)"),
            (&alert(120), "not HTTP"),
        ] {
            let message = message_after(bytes).await;
            assert!(message.contains(cause), "{message}");
            assert_eq!(message.contains("http://"), cause == "plain HTTP", "{message}");
        }
    }
}
