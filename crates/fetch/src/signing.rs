//! Web Bot Auth: HTTP message signatures (<https://www.rfc-editor.org/rfc/rfc9421>) with Ed25519,
//! in the form that Cloudflare verifies:
//! <https://developers.cloudflare.com/bots/reference/bot-verification/web-bot-auth/>

use std::path::Path;
use std::time::Duration;

use data_encoding::{BASE64, BASE64URL_NOPAD};
use http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST};
use http::{HeaderMap, HeaderName, HeaderValue};
use mannerly_policy::{HOUR, MINUTE, Time};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::{self, PemObject};
use serde_json::json;
use url::{Position, Url};

use crate::{Bot, SetupError, random};

const SIGNATURE: HeaderName = HeaderName::from_static("signature");
const SIGNATURE_INPUT: HeaderName = HeaderName::from_static("signature-input");
const SIGNATURE_AGENT: HeaderName = HeaderName::from_static("signature-agent");

const REQUEST_LIFETIME: Duration = MINUTE.saturating_mul(2);
/// A verifier may keep the directory for this long, so a new key waits as long before it signs.
const DIRECTORY_LIFETIME: Duration = HOUR;

pub struct SigningKey {
    pair: Ed25519KeyPair,
    id: String,
}

/// The response at `/.well-known/http-message-signatures-directory`.
pub struct KeyDirectory {
    pub headers: HeaderMap,
    pub body: String,
}

pub(crate) struct Signer {
    keys: Vec<SigningKey>,
    /// Where the directory is, as a quoted string.
    agent: Option<String>,
}

impl SigningKey {
    /// A new key, and the text of its PKCS#8 file.
    pub fn generate() -> (Self, String) {
        /// The plain form, which OpenSSL reads too: <https://www.rfc-editor.org/rfc/rfc8410#section-7>
        const BEFORE_SEED: &[u8] =
            b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        let seed: [u8; 32] = random::bytes();
        let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed");
        let text = BASE64.encode(&[BEFORE_SEED, &seed].concat());
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{text}\n-----END PRIVATE KEY-----\n");
        (Self::new(pair), pem)
    }

    fn read(path: &Path) -> Result<Self, SetupError> {
        const WRONG_KIND: &str = "it is not an Ed25519 private key in a PKCS#8 PEM file";
        let failure = |cause: String| SetupError::UnreadableKey { path: path.to_owned(), cause };
        let der = PrivatePkcs8KeyDer::from_pem_file(path).map_err(|error| match error {
            pem::Error::Io(cause) => failure(cause.to_string()),
            _ => failure(WRONG_KIND.to_owned()),
        })?;
        let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(der.secret_pkcs8_der());
        pair.map(Self::new).map_err(|_| failure(WRONG_KIND.to_owned()))
    }

    fn new(pair: Ed25519KeyPair) -> Self {
        let x = BASE64URL_NOPAD.encode(pair.public_key().as_ref());
        let jwk = format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#);
        Self { pair, id: BASE64URL_NOPAD.encode(digest(&SHA256, jwk.as_bytes()).as_ref()) }
    }

    /// Its thumbprint: <https://www.rfc-editor.org/rfc/rfc7638>
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The members of Signature-Input and Signature: <https://www.rfc-editor.org/rfc/rfc9421#section-2.5>
    fn sign(
        &self,
        label: &str,
        covered: &[(&str, &str)],
        tag: &str,
        valid: [Time; 2],
    ) -> (String, String) {
        let names: Vec<_> = covered.iter().map(|&(name, _)| name).collect();
        let [created, expires] = valid.map(Time::unix_seconds);
        let names = names.join(" ");
        let id = &self.id;
        let nonce = BASE64.encode(&random::bytes::<64>());
        let parameters = format!(
            r#"({names});created={created};keyid="{id}";alg="ed25519";expires={expires};nonce="{nonce}";tag="{tag}""#
        );
        let lines: String =
            covered.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
        let base = format!(r#"{lines}"@signature-params": {parameters}"#);
        let signature = BASE64.encode(self.pair.sign(base.as_bytes()).as_ref());
        (format!("{label}={parameters}"), format!("{label}=:{signature}:"))
    }
}

impl Signer {
    /// Relative paths start at `folder`.
    pub(crate) fn load(bot: &Bot, folder: &Path) -> Result<Self, SetupError> {
        let keys = bot.signing_keys.iter().map(|path| SigningKey::read(&folder.join(path)));
        let home = bot.signature_agent.as_ref().or(bot.contact_url.as_ref());
        let agent = home.map(|url| format!("\"{}\"", url.origin().ascii_serialization()));
        Ok(Self { keys: keys.collect::<Result<_, _>>()?, agent })
    }

    /// Does nothing without a key.
    pub(crate) fn sign(&self, url: &Url, headers: &mut HeaderMap, now: Time) {
        let Some(key) = self.keys.first() else { return };
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        let host = host.unwrap_or(&url[Position::BeforeHost..Position::AfterPort]);
        let authority = normal_authority(host, url.scheme());
        let mut covered = vec![(r#""@authority""#, authority.as_str())];
        covered.extend(self.agent.as_deref().map(|agent| (r#""signature-agent""#, agent)));
        let (input, signature) =
            key.sign("sig1", &covered, "web-bot-auth", [now, now + REQUEST_LIFETIME]);
        let agent = self.agent.clone().map(|agent| (SIGNATURE_AGENT, agent));
        let signed = [(SIGNATURE_INPUT, input), (SIGNATURE, signature)];
        headers.extend(valid(signed.into_iter().chain(agent)).collect::<HeaderMap>());
    }

    /// Each key signs it, to show that it belongs to the host that serves it.
    pub(crate) fn directory(&self, authority: &str, now: Time) -> Option<KeyDirectory> {
        if self.keys.is_empty() {
            return None;
        }
        // Verifiers ask for it over TLS only.
        let authority = normal_authority(authority, "https");
        let covered = [(r#""@authority";req"#, authority.as_str())];
        let signed = self.keys.iter().zip(1..).map(|(key, number)| {
            let tag = "http-message-signatures-directory";
            key.sign(&format!("sig{number}"), &covered, tag, [now, now + DIRECTORY_LIFETIME])
        });
        let (inputs, signatures): (Vec<_>, Vec<_>) = signed.collect();
        let headers = [
            (CONTENT_TYPE, "application/http-message-signatures-directory+json".to_owned()),
            (CACHE_CONTROL, format!("max-age={}", DIRECTORY_LIFETIME.as_secs())),
            (SIGNATURE_INPUT, inputs.join(", ")),
            (SIGNATURE, signatures.join(", ")),
        ];
        let keys = self.keys.iter().map(|key| {
            let x = BASE64URL_NOPAD.encode(key.pair.public_key().as_ref());
            json!({"kty": "OKP", "crv": "Ed25519", "kid": key.id, "x": x, "use": "sig"})
        });
        let body = json!({"keys": keys.collect::<Vec<_>>()}).to_string();
        Some(KeyDirectory { headers: valid(headers).collect(), body })
    }
}

/// <https://www.rfc-editor.org/rfc/rfc9421#section-2.2.3>
fn normal_authority(host: &str, scheme: &str) -> String {
    let default_port = if scheme == "https" { ":443" } else { ":80" };
    host.strip_suffix(default_port).unwrap_or(host).to_ascii_lowercase()
}

/// Leaves nothing out in practice: all that is put together here is printable ASCII.
fn valid(
    headers: impl IntoIterator<Item = (HeaderName, String)>,
) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    headers.into_iter().filter_map(|(name, value)| Some((name, value.try_into().ok()?)))
}
