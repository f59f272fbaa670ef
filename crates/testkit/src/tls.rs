use std::iter;
use std::sync::Arc;

use rcgen::{CertificateParams, CustomExtension, DnType, Issuer, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio_rustls::TlsAcceptor;

/// Self-signed, unless another has issued it. A client trusts it when `SSL_CERT_FILE` holds its PEM
/// text.
pub struct Certificate {
    params: CertificateParams,
    key: KeyPair,
    signed: rcgen::Certificate,
    /// What a server sends after it.
    chain: Vec<CertificateDer<'static>>,
}

impl Certificate {
    pub fn for_host(host: &str) -> Self {
        Self::with(host, |_| {})
    }

    /// Marked as an authority, as plain `openssl req -x509` makes it.
    pub fn authority_for_host(host: &str) -> Self {
        Self::with(host, |params| {
            params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        })
    }

    pub fn authority(name: &str) -> Self {
        Self::with("authority.example", |params| {
            params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
            params.distinguished_name.push(DnType::CommonName, name);
        })
    }

    pub fn valid_in(year: i32, host: &str) -> Self {
        Self::with(host, |params| {
            params.not_before = rcgen::date_time_ymd(year, 1, 1);
            params.not_after = rcgen::date_time_ymd(year, 12, 31);
        })
    }

    /// It says where its issuer's certificate is, as those of public authorities do:
    /// <https://www.rfc-editor.org/rfc/rfc5280#section-4.2.2.1>
    pub fn pointing_to_issuer(host: &str) -> Self {
        const AUTHORITY_INFO_ACCESS: &[u64] = &[1, 3, 6, 1, 5, 5, 7, 1, 1];
        const CA_ISSUERS: &[u8] =
            b"\x30\x20\x30\x1e\x06\x08\x2b\x06\x01\x05\x05\x07\x30\x02\x86\x12http://ca.example/";
        let pointer = CustomExtension::from_oid_content(AUTHORITY_INFO_ACCESS, CA_ISSUERS.into());
        Self::with(host, |params| params.custom_extensions.push(pointer))
    }

    fn with(host: &str, change: impl FnOnce(&mut CertificateParams)) -> Self {
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        change(&mut params);
        let key = KeyPair::generate().unwrap();
        Self { signed: params.self_signed(&key).unwrap(), params, key, chain: Vec::new() }
    }

    pub fn issued_by(self, authority: &Self) -> Self {
        let issuer = Issuer::from_params(&authority.params, &authority.key);
        Self { signed: self.params.signed_by(&self.key, &issuer).unwrap(), ..self }
    }

    pub fn sent_with(self, chain: &[&Self]) -> Self {
        Self { chain: chain.iter().map(|other| other.signed.der().clone()).collect(), ..self }
    }

    pub fn pem(&self) -> String {
        self.signed.pem()
    }

    pub(crate) fn key_pem(&self) -> String {
        self.key.serialize_pem()
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let chain = iter::once(self.signed.der()).chain(&self.chain).cloned().collect();
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key.into())
            .unwrap();
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        TlsAcceptor::from(Arc::new(config))
    }
}
