use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use url::{ParseError, Url};

/// What a document's references are relative to, with the document's encoding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    url: Url,
    encoding: &'static Encoding,
}

impl Base {
    /// For a document in UTF-8.
    pub fn of(url: Url) -> Self {
        Self { url, encoding: UTF_8 }
    }

    pub(crate) fn in_encoding(url: Url, name: &str) -> Self {
        let encoding = Encoding::for_label(name.as_bytes()).unwrap_or(UTF_8);
        Self { url, encoding: encoding.output_encoding() }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn encoding_name(&self) -> &'static str {
        self.encoding.name()
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    /// As in a browser, the query is in the document's encoding and the rest is in UTF-8.
    pub fn join(&self, written: &str) -> Result<Url, ParseError> {
        if self.is_utf8() {
            return self.url.join(written);
        }
        Url::options()
            .base_url(Some(&self.url))
            .encoding_override(Some(&|query| Cow::Owned(encode_query(query, self.encoding))))
            .parse(written)
    }
}

/// The URL that a `<base>` gives the page at `url`.
pub(crate) fn resolve_base(base: Option<&str>, url: &Url) -> Url {
    let base = base.and_then(|base| url.join(base).ok());
    base.filter(|base| !base.cannot_be_a_base()).unwrap_or_else(|| url.clone())
}

// https://url.spec.whatwg.org/#string-percent-encode-after-encoding
fn encode_query(mut query: &str, encoding: &'static Encoding) -> Vec<u8> {
    let mut encoder = encoding.new_encoder();
    let mut encoded = Vec::new();
    let mut piece = [0; 256];
    loop {
        let (result, read, written) =
            encoder.encode_from_utf8_without_replacement(query, &mut piece, true);
        encoded.extend_from_slice(&piece[..written]);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return encoded,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(character) => {
                encoded.extend(format!("%26%23{}%3B", u32::from(character)).bytes());
            }
        }
    }
}
