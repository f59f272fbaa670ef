//! The `ssl…` parameters, with the meanings that libpq gives them.
//!
//! <https://www.postgresql.org/docs/current/libpq-ssl.html>

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::version::{TLS12, TLS13};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme, SupportedProtocolVersion,
};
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

#[derive(Clone)]
pub(super) struct TlsOptions {
    mode: TlsMode,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
    sends_name: bool,
    versions: Vec<&'static SupportedProtocolVersion>,
}

impl TlsOptions {
    /// `folder` is `~/.postgresql`, whose files stand in for parameters that are left out.
    pub(super) fn new<'a>(
        parameter: impl Fn(&str) -> Option<&'a str>,
        folder: Option<&Path>,
    ) -> Result<Self, String> {
        let given = |keyword| parameter(keyword).filter(|value| !value.is_empty());
        let usual = |name| {
            let path = folder?.join(name);
            path.exists().then(|| path.display().to_string())
        };
        let file = |keyword, name| given(keyword).map(str::to_owned).or_else(|| usual(name));

        let modes = "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full";
        let mode = match parameter("sslmode") {
            Some(mode) => mode.parse().map_err(|_| modes)?,
            None if given("sslrootcert") == Some(SYSTEM) => TlsMode::VerifyFull,
            None => TlsMode::Prefer,
        };
        let roots = match mode {
            TlsMode::Disable => None,
            // Where `root.crt` is another server's, libpq would go on without TLS.
            TlsMode::Prefer => given("sslrootcert").map(str::to_owned),
            _ => file("sslrootcert", "root.crt"),
        };
        let is_verified = roots.is_some() || mode >= TlsMode::VerifyCa;
        if is_verified && (file("sslcrl", "root.crl").is_some() || given("sslcrldir").is_some()) {
            return Err(
                "lists of revoked certificates (sslcrl, sslcrldir, ~/.postgresql/root.crl) \
                        are not supported; give the server's own certificate as sslrootcert instead"
                    .to_owned(),
            );
        }
        let may_identify = mode != TlsMode::Disable && given("sslcertmode") != Some("disable");
        Ok(Self {
            mode,
            roots,
            certificate: file("sslcert", "postgresql.crt").filter(|_| may_identify),
            key: file("sslkey", "postgresql.key"),
            sends_name: given("sslsni").is_none_or(|value| value.starts_with('1')),
            versions: versions(
                given("ssl_min_protocol_version"),
                given("ssl_max_protocol_version"),
            )?,
        })
    }

    pub(super) fn negotiation(&self) -> SslMode {
        match self.mode {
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
            checks_name: self.mode == TlsMode::VerifyFull
                || matches!(self.roots.as_deref(), None | Some(SYSTEM)),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, _) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(|error| {
                    format!("{key} must hold a PEM key that is not encrypted: {error}")
                })?;
                builder
                    .with_client_auth_cert(certificates(certificate)?, key)
                    .map_err(|error| format!("{certificate}: {error}"))?
            }
            (Some(certificate), None) => return Err(format!("{certificate} needs an sslkey")),
        };
        config.enable_sni = self.sends_name;
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    fn trusted(&self) -> Result<Option<Vec<CertificateDer<'static>>>, String> {
        match self.roots.as_deref() {
            None if self.mode < TlsMode::VerifyCa => Ok(None),
            None | Some(SYSTEM) => Ok(Some(rustls_native_certs::load_native_certs().certs)),
            Some(path) => certificates(path).map(Some),
        }
    }
}

fn versions(
    least: Option<&str>,
    most: Option<&str>,
) -> Result<Vec<&'static SupportedProtocolVersion>, &'static str> {
    const NAMES: [&str; 4] = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    const ADVICE: &str =
        "ssl_min_protocol_version and ssl_max_protocol_version must allow TLSv1.2 or TLSv1.3";
    let minor = |name: &str| NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
    let allowed =
        least.map_or(Some(0), minor).ok_or(ADVICE)?..=most.map_or(Some(3), minor).ok_or(ADVICE)?;
    let supported = [(3, &TLS13), (2, &TLS12)].into_iter();
    let versions = Vec::from_iter(
        supported.filter_map(|(minor, version)| allowed.contains(&minor).then_some(version)),
    );
    if versions.is_empty() { Err(ADVICE) } else { Ok(versions) }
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
