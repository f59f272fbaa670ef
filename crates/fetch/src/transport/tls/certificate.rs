//! Says what is wrong with a certificate. Whether anything is, the platform alone decides.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, OtherError, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::AuthorityInfoAccessSyntax;

/// The server chooses the name, and it is stored with each check.
const LONGEST_NAME: usize = 120;

/// Why a chain leads to no trusted authority.
#[derive(Debug, thiserror::Error)]
enum ChainFault {
    #[error(
        "it is self-signed, so no trusted authority vouches for it; to trust it, name it in \
         SSL_CERT_FILE"
    )]
    SelfSigned,
    #[error(
        "the server does not send the intermediate certificate \"{0}\"; its owner must install the \
         full chain, or SSL_CERT_FILE can name the missing one"
    )]
    MissingIntermediate(String),
    /// Nothing shows whether the issuer is a root.
    #[error(
        "its issuer \"{0}\" is no trusted authority, and the server sends no intermediate \
         certificate that leads to one; its owner must install the full chain, or SSL_CERT_FILE \
         can name the issuer"
    )]
    MissingIssuer(String),
    #[error("it comes from the unknown authority \"{0}\"; to trust that, name it in SSL_CERT_FILE")]
    UnknownRoot(String),
    #[error(
        "its chain ends at the unknown authority \"{0}\"; to trust that, name it in SSL_CERT_FILE, \
         or its owner must send the rest of the chain"
    )]
    UnknownEnd(String),
}

impl ChainFault {
    fn of(own: &CertificateDer, others: &[CertificateDer]) -> Option<Self> {
        let parse = |der: &CertificateDer| Some(Certificate::from_der(der).ok()?.tbs_certificate);
        let own = parse(own)?;
        let mut others: Vec<_> = others.iter().filter_map(parse).collect();
        let mut top = own.clone();
        while top.issuer != top.subject
            && let Some(index) = others.iter().position(|other| other.subject == top.issuer)
        {
            top = others.swap_remove(index);
        }
        // Public authorities never sign with their root, and say where to find the one that signed.
        let points_to_issuer = matches!(own.get::<AuthorityInfoAccessSyntax>(), Ok(Some(_)));
        let issuer = shortened(&top.issuer);
        Some(match (top == own, top.issuer == top.subject) {
            (true, true) => Self::SelfSigned,
            (true, false) if points_to_issuer => Self::MissingIntermediate(issuer),
            (true, false) => Self::MissingIssuer(issuer),
            (false, true) => Self::UnknownRoot(issuer),
            (false, false) => Self::UnknownEnd(issuer),
        })
    }
}

fn shortened(name: &x509_cert::name::Name) -> String {
    name.to_string().chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect()
}

pub(super) fn in_words(fault: &CertificateError) -> String {
    use CertificateError as Fault;
    match fault {
        Fault::Expired | Fault::ExpiredContext { .. } => {
            "it has expired; its owner must renew it, unless this machine's clock is wrong"
        }
        Fault::NotValidYet | Fault::NotValidYetContext { .. } => {
            "its time has not begun; check this machine's clock"
        }
        Fault::NotValidForName | Fault::NotValidForNameContext { .. } => {
            "it is for another name; check the host name, or its owner must list it in subjectAltName"
        }
        Fault::UnknownIssuer => "no trusted authority signed it; SSL_CERT_FILE can name one to trust",
        Fault::BadSignature => {
            "its signature is wrong, or its key is too short; its owner must replace it"
        }
        Fault::UnsupportedSignatureAlgorithmContext { .. }
        | Fault::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "it is signed with an old or rare algorithm, such as SHA-1; its owner must replace it"
        }
        Fault::Other(OtherError(fault)) if fault.is::<ChainFault>() => return fault.to_string(),
        Fault::Other(OtherError(fault)) if fault.to_string() == "UnsupportedCertVersion" => {
            "it is older than X.509 version 3; its owner must replace it with one that has a \
             subjectAltName"
        }
        Fault::Other(fault) => return format!("{fault}; its owner must replace it"),
        other => return format!("{other}; its owner must replace it"),
    }
    .to_owned()
}

/// Leaves every decision to the verifier inside, and adds a [`ChainFault`] to its refusal.
#[derive(Debug)]
pub(super) struct ExplainingVerifier(pub(super) Arc<dyn ServerCertVerifier>);

impl ServerCertVerifier for ExplainingVerifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        others: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.0.verify_server_cert(own, others, name, ocsp, now).map_err(|error| {
            let rustls::Error::InvalidCertificate(refusal) = &error else { return error };
            match (refusal, ChainFault::of(own, others)) {
                // A trusted certificate may happen to have the same name as a self-signed one.
                (CertificateError::BadSignature, Some(fault @ ChainFault::SelfSigned))
                | (CertificateError::UnknownIssuer, Some(fault)) => {
                    CertificateError::Other(OtherError(Arc::new(fault))).into()
                }
                _ => error,
            }
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
