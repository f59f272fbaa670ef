//! WARC 1.1 (<https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/>).
//!
//! Each record is a gzip member of its own, so records can be made anywhere and appended.

mod redaction;

use std::io::{self, Write};
use std::net::IpAddr;

use data_encoding::BASE32;
use flate2::Compression;
use flate2::write::GzEncoder;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, HOST, LOCATION, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, StatusCode};
use mannerly_policy::Time;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use url::{Position, Url};
use uuid::Uuid;

pub use redaction::Redaction;

use crate::urls;

/// The `warcinfo` record that opens a file.
pub fn info(at: Time, fields: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let block: String = fields.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let block = format!("format: WARC File Format 1.1\r\n{block}");
    let block = crate::urls::without_logins(block.as_bytes());
    let own = [("WARC-Record-ID", new_id()), ("Content-Type", "application/warc-fields".into())];
    record(Vec::new(), "warcinfo", at, &own, &[&block])
}

/// A GET request and its response.
pub struct WarcExchange<'a> {
    pub url: &'a Url,
    pub at: Time,
    pub address: Option<IpAddr>,
    /// Values that are marked as sensitive are not written.
    pub sent: &'a HeaderMap,
    pub status: StatusCode,
    pub received: &'a HeaderMap,
    /// After decompression; `None` if it could not be had whole.
    pub body: Option<&'a [u8]>,
}

impl WarcExchange<'_> {
    /// A `response` and a `request` record. HTTP/2 is written as HTTP/1.1, which replay tools need.
    pub fn records(&self, redaction: &Redaction) -> io::Result<Vec<u8>> {
        let redaction = redaction.with_exchange(self.sent, self.received);
        let url = urls::without_credentials(self.url.clone());
        let uri =
            String::from_utf8_lossy(&redaction.masked(strict_uri(&url).as_bytes())).into_owned();
        let response_id = new_id();
        let body = redaction.masked(self.body.unwrap_or_default());

        let mut fields = self.fields(response_id.clone(), &uri, "response");
        fields.push(("WARC-Payload-Digest", digest(&[&body])));
        if self.body.is_none() {
            fields.push(("WARC-Truncated", "unspecified".into()));
        }
        let head = self.response_head(body.len(), &redaction);
        let out = record(Vec::new(), "response", self.at, &fields, &[&head, &body])?;

        let mut fields = self.fields(new_id(), &uri, "request");
        fields.push(("WARC-Concurrent-To", response_id));
        record(out, "request", self.at, &fields, &[&self.request_head(&redaction)])
    }

    fn fields(&self, id: String, uri: &str, kind: &str) -> Vec<(&'static str, String)> {
        let mut fields = vec![
            ("WARC-Record-ID", id),
            ("WARC-Target-URI", uri.to_owned()),
            ("Content-Type", format!("application/http;msgtype={kind}")),
        ];
        fields.extend(self.address.map(|address| ("WARC-IP-Address", address.to_string())));
        fields
    }

    fn request_head(&self, redaction: &Redaction) -> Vec<u8> {
        let target = &self.url[Position::BeforePath..Position::AfterQuery];
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let start = format!("GET {target} HTTP/1.1\r\nhost: {host}\r\n");
        let mut head = redaction.masked(start.as_bytes()).into_owned();
        for (name, value) in self.sent {
            if name != HOST && !value.is_sensitive() && !redaction.omits(name) {
                head.extend(header_line(name, &redaction.header_value(value.as_bytes())));
            }
        }
        head.extend(b"\r\n");
        head
    }

    /// The body is stored decoded, so the headers that describe its transfer are renamed.
    fn response_head(&self, length: usize, redaction: &Redaction) -> Vec<u8> {
        let reason = self.status.canonical_reason().unwrap_or("Unknown");
        let mut head = format!("HTTP/1.1 {} {reason}\r\n", self.status.as_u16()).into_bytes();
        for (name, value) in self.received.iter().filter(|(name, _)| !redaction.omits(name)) {
            if [CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING].contains(name) {
                head.extend(b"x-archive-orig-");
            }
            let mut value = value.as_bytes().to_vec();
            if name == LOCATION {
                value = self.location_without_login(value);
            }
            head.extend(header_line(name, &redaction.header_value(&value)));
        }
        head.extend(format!("content-length: {length}\r\n\r\n").bytes());
        head
    }

    /// A client that follows it also finds a login in odd forms, such as `https:me:pw@host`.
    fn location_without_login(&self, location: Vec<u8>) -> Vec<u8> {
        match self.url.join(&String::from_utf8_lossy(&location)) {
            Ok(target) if urls::has_login(&target) => {
                String::from(urls::without_credentials(target)).into_bytes()
            }
            _ => location,
        }
    }
}

fn header_line(name: &HeaderName, value: &[u8]) -> Vec<u8> {
    [name.as_str().as_bytes(), b": ", value, b"\r\n"].concat()
}

/// Browsers leave some characters as they are that RFC 3986, and so WARC, wants escaped.
fn strict_uri(url: &Url) -> String {
    const LEFT: &AsciiSet =
        &CONTROLS.add(b'[').add(b'\\').add(b']').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    let rest = utf8_percent_encode(&url[Position::BeforePath..], LEFT);
    format!("{}{rest}", &url[..Position::BeforePath])
}

fn record(
    out: Vec<u8>,
    kind: &str,
    at: Time,
    fields: &[(&str, String)],
    block: &[&[u8]],
) -> io::Result<Vec<u8>> {
    let fields: String =
        fields.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let length: usize = block.iter().map(|part| part.len()).sum();
    let head = format!(
        "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Date: {at}\r\n{fields}\
         WARC-Block-Digest: {}\r\nContent-Length: {length}\r\n\r\n",
        digest(block)
    );
    let mut gzip = GzEncoder::new(out, Compression::default());
    for part in [&[head.as_bytes()], block, &[b"\r\n\r\n"]].concat() {
        gzip.write_all(part)?;
    }
    gzip.finish()
}

/// SHA-1 in base 32 is what the indexes of web archives are keyed by.
fn digest(parts: &[&[u8]]) -> String {
    let mut context = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    for part in parts {
        context.update(part);
    }
    format!("sha1:{}", BASE32.encode(context.finish().as_ref()))
}

fn new_id() -> String {
    format!("<{}>", Uuid::new_v4().urn())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::bufread::GzDecoder;
    use http::header::SET_COOKIE;

    use super::*;

    fn members(mut file: &[u8]) -> Vec<String> {
        let mut members = Vec::new();
        while !file.is_empty() {
            let mut text = String::new();
            GzDecoder::new(&mut file).read_to_string(&mut text).unwrap();
            members.push(text);
        }
        members
    }

    #[test]
    fn an_exchange_is_two_members_that_describe_the_decoded_body() {
        let received = [(CONTENT_ENCODING, "br"), (SET_COOKIE, "login=secret")];
        let exchange = WarcExchange {
            url: &"http://example.org:81/a?b|c".parse().unwrap(),
            at: Time::UNIX_EPOCH,
            address: None,
            sent: &HeaderMap::new(),
            status: StatusCode::OK,
            received: &received
                .map(|(name, value)| (name, value.parse().unwrap()))
                .into_iter()
                .collect(),
            body: Some(b"abc"),
        };
        let [response, request] =
            members(&exchange.records(&Redaction::default()).unwrap()).try_into().unwrap();

        let block = "HTTP/1.1 200 OK\r\nx-archive-orig-content-encoding: br\r\n\
                     content-length: 3\r\n\r\nabc";
        let end = format!("Content-Length: {}\r\n\r\n{block}\r\n\r\n", block.len());
        assert!(response.starts_with("WARC/1.1\r\n") && response.ends_with(&end), "{response}");
        assert!(response.contains("WARC-Payload-Digest: sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5"));
        assert!(response.contains("WARC-Target-URI: http://example.org:81/a?b%7Cc\r\n"));
        assert!(request.ends_with("GET /a?b|c HTTP/1.1\r\nhost: example.org:81\r\n\r\n\r\n\r\n"));
    }
}
