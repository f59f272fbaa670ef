//! Names the cause of a failed handshake, and the way out.

use std::io;

use rustls::{AlertDescription as Alert, CertificateError, ContentType, PeerIncompatible};

use super::certificate;
use super::client_certificate::certificate_required;
use crate::Error;

const OLD_VERSION: &str = "the server has only TLS versions older than 1.2, which are not safe; \
    its owner must turn on TLS 1.2 or 1.3";
/// A server's alert does not tell these two apart.
const NOTHING_IN_COMMON: &str = "the server accepts no safe cipher suite, or has no certificate \
    for this name; its owner must offer TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM, for this name";
const UNKNOWN_NAME: &str =
    "the server has no certificate for this name (SNI); check the host name, or tell its owner";

/// What the server sent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Greeting {
    Nothing,
    Tls,
    Http,
    Other,
}

impl Greeting {
    pub(super) fn of(bytes: &[u8]) -> Self {
        // Some servers answer what they cannot read with a bare page, as in HTTP/0.9.
        let starts_with = |prefix: &[u8]| {
            bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        match bytes.first().map(|&byte| ContentType::from(byte)) {
            None => Self::Nothing,
            Some(ContentType::Handshake | ContentType::Alert) => Self::Tls,
            Some(_)
                if [&b"HTTP/"[..], b"<!DOCTYPE HTML", b"<html"].into_iter().any(starts_with) =>
            {
                Self::Http
            }
            Some(_) => Self::Other,
        }
    }
}

pub(super) fn of_handshake(
    host: String,
    error: &io::Error,
    greeting: Greeting,
    wants_certificate: bool,
) -> Error {
    let cause = match (greeting, error.get_ref().and_then(|cause| cause.downcast_ref())) {
        (Greeting::Http, _) => {
            "the server speaks plain HTTP on this port; write http://".to_owned()
        }
        (Greeting::Other, _) => "the server does not speak TLS; check the port".to_owned(),
        (_, Some(rustls::Error::InvalidCertificate(CertificateError::Other(fault))))
            if fault.to_string() == "CaUsedAsEndEntity" =>
        {
            return Error::AuthorityAsServer { host };
        }
        (_, Some(rustls::Error::InvalidCertificate(fault))) => {
            return Error::BadCertificate { host, cause: certificate::in_words(fault) };
        }
        (_, Some(rustls::Error::AlertReceived(_)) | None) if wants_certificate => {
            return certificate_required(host);
        }
        (_, Some(fault)) => known_cause(fault).map_or_else(
            || format!("the server's TLS is faulty ({fault}); its owner must mend it"),
            str::to_owned,
        ),
        (Greeting::Nothing, None) => "the server cut the connection off without an answer; check \
            that it serves TLS 1.2 or 1.3 for this name and port, or try again later"
            .to_owned(),
        (_, None) => "the connection was cut off in the middle of it; try again later".to_owned(),
    };
    Error::Tls { host, cause }
}

fn known_cause(fault: &rustls::Error) -> Option<&'static str> {
    use rustls::Error::{AlertReceived, PeerIncompatible as Incompatible};
    Some(match fault {
        AlertReceived(Alert::ProtocolVersion)
        | Incompatible(PeerIncompatible::ServerDoesNotSupportTls12Or13) => OLD_VERSION,
        AlertReceived(Alert::UnrecognisedName) => UNKNOWN_NAME,
        AlertReceived(Alert::HandshakeFailure | Alert::InsufficientSecurity) => NOTHING_IN_COMMON,
        AlertReceived(Alert::InternalError) => {
            "the server reported an error of its own, as some do when they have no certificate for \
             a name; check the host name, or tell its owner"
        }
        AlertReceived(Alert::AccessDenied) => "the server denies access; ask its owner",
        AlertReceived(Alert::NoApplicationProtocol) => {
            "the server speaks TLS, but not HTTP; check the port"
        }
        _ => return None,
    })
}
