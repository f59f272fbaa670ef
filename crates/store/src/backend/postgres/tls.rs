//! The `ssl…` parameters of a URL, with the meanings that libpq gives them.
//!
//! <https://www.postgresql.org/docs/current/libpq-ssl.html>

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use strum::EnumString;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// The `sslrootcert` that stands for the platform's authorities.
const SYSTEM: &str = "system";

#[derive(Clone, Copy, PartialEq, PartialOrd, EnumString)]
#[strum(serialize_all = "kebab-case")]
enum TlsMode {
    Disable,
    #[strum(serialize = "allow", serialize = "prefer")]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone, Default)]
pub(super) struct TlsOptions {
    mode: Option<TlsMode>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl TlsOptions {
    /// Says whether the parameter is one of these.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<bool, &'static str> {
        let modes = "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full";
        match key {
            "sslmode" => self.mode = Some(value.parse().map_err(|_| modes)?),
            "sslrootcert" => self.roots = Some(value.to_owned()),
            "sslcert" => self.certificate = Some(value.to_owned()),
            "sslkey" => self.key = Some(value.to_owned()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn mode(&self) -> TlsMode {
        let public = self.roots.as_deref() == Some(SYSTEM);
        self.mode.unwrap_or(if public { TlsMode::VerifyFull } else { TlsMode::Prefer })
    }

    pub(super) fn negotiation(&self) -> SslMode {
        match self.mode() {
            TlsMode::Disable => SslMode::Disable,
            TlsMode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        }
    }

    /// Reads the files anew, so that a renewed certificate needs no restart.
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, String> {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            trusted: self.trusted()?,
            // The system's authorities sign for anyone, so without the name they prove nothing.
            checks_name: self.mode() == TlsMode::VerifyFull
                || matches!(self.roots.as_deref(), None | Some(SYSTEM)),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(|e| format!("{key}: {e}"))?;
                builder
                    .with_client_auth_cert(certificates(certificate)?, key)
                    .map_err(|error| format!("{certificate}: {error}"))?
            }
            _ => return Err("give both sslcert and sslkey".to_owned()),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    fn trusted(&self) -> Result<Option<Vec<CertificateDer<'static>>>, String> {
        match self.roots.as_deref() {
            _ if self.mode() == TlsMode::Disable => Ok(None),
            None if self.mode() < TlsMode::VerifyCa => Ok(None),
            None | Some(SYSTEM) => Ok(Some(rustls_native_certs::load_native_certs().certs)),
            Some(path) => certificates(path).map(Some),
        }
    }
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| format!("{path}: {error}"))?;
    if found.is_empty() { Err(format!("{path} holds no PEM certificate")) } else { Ok(found) }
}

#[derive(Debug)]
struct Verifier {
    /// `None`: the connection is encrypted, but the certificate is not checked.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed certificate is commonly its own root, which no chain can express.
        if !trusted.contains(certificate) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                intermediates,
                now,
                algorithms,
            )?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
