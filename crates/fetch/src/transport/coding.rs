//! The kinds of compression, read as leniently as browsers and curl read them.
//!
//! Servers leave out or miscompute the checksum that ends gzip and zlib, and the compressed data
//! shows its own end. So those wrappers are passed over, and only the data must be whole.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, DeflateDecoder, ZstdDecoder};
use async_compression::zstd::DParameter;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, TRANSFER_ENCODING};
use mannerly_formats::gzip;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt};

pub(crate) const ACCEPTED_CODINGS: &str = "gzip, deflate, br, zstd";

/// As many as curl undoes.
const MOST_CODINGS: usize = 5;
const GZIP_TRAILER_LENGTH: u64 = 8;
const ZLIB_HEADER_LENGTH: u64 = 2;
const ZLIB_TRAILER_LENGTH: u64 = 4;
/// Of the file name or the comment in a gzip header.
const LONGEST_GZIP_TEXT: u64 = 4 * 1024;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    /// In the order in which they were applied. Labels like `utf-8` and `none` are left out.
    pub(super) fn all_in(headers: &HeaderMap) -> Vec<Self> {
        let lines =
            headers.get_all(CONTENT_ENCODING).iter().chain(headers.get_all(TRANSFER_ENCODING));
        let labels = lines.filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(','));
        labels.filter_map(Self::named).take(MOST_CODINGS).collect()
    }

    fn named(label: &str) -> Option<Self> {
        match label.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "deflate" => Some(Self::Deflate),
            "br" => Some(Self::Brotli),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Whether its decoder can take megabytes.
    pub(super) fn has_wide_window(self) -> bool {
        matches!(self, Self::Brotli | Self::Zstd)
    }

    /// Reads up to the data of the first frame. Returns whether there is one.
    pub(super) async fn find_first_frame(
        self,
        source: &mut (impl AsyncBufRead + Unpin),
    ) -> io::Result<bool> {
        let Some(first_byte) = peek(source).await? else { return Ok(false) };
        let has_zlib_header = first_byte & 0x0f == 8;
        match self {
            Self::Gzip | Self::Deflate if has_zlib_header => {
                skip(source, ZLIB_HEADER_LENGTH).await?
            }
            Self::Gzip => {
                if !skip_gzip_header(source).await? {
                    return Err(io::Error::other("it is not gzip"));
                }
            }
            // Some servers leave out the zlib wrapper: https://www.rfc-editor.org/rfc/rfc9110#section-8.4.1.2
            Self::Deflate | Self::Brotli | Self::Zstd => {}
        }
        Ok(true)
    }

    /// Reads from the end of one frame's data to the next gzip member or zstd frame. Returns
    /// whether there is one: other bytes after the end are ignored.
    pub(super) async fn find_next_frame(
        self,
        source: &mut (impl AsyncBufRead + Unpin),
    ) -> io::Result<bool> {
        match self {
            Self::Gzip => {
                skip(source, GZIP_TRAILER_LENGTH).await?;
                skip_gzip_header(source).await
            }
            // A frame of data, or a skippable one: https://www.rfc-editor.org/rfc/rfc8878#section-3.1
            Self::Zstd => Ok(matches!(peek(source).await?, Some(0x28 | 0x50..=0x5f))),
            // Only a connection that is read to the body's end can be kept.
            Self::Deflate | Self::Brotli => {
                skip(source, ZLIB_TRAILER_LENGTH).await?;
                peek(source).await?;
                Ok(false)
            }
        }
    }

    /// For the data of one frame.
    pub(super) fn decoder<'a>(
        self,
        source: impl AsyncBufRead + Send + 'a,
    ) -> Pin<Box<dyn AsyncRead + Send + 'a>> {
        match self {
            Self::Gzip | Self::Deflate => Box::pin(DeflateDecoder::new(source)),
            Self::Brotli => Box::pin(BrotliDecoder::new(source)),
            // A window of 8 MiB at most: https://www.rfc-editor.org/rfc/rfc9659#section-3
            Self::Zstd => {
                Box::pin(ZstdDecoder::with_params(source, &[DParameter::window_log_max(23)]))
            }
        }
    }
}

/// Returns whether there was one: <https://www.rfc-editor.org/rfc/rfc1952#section-2.3>
async fn skip_gzip_header(source: &mut (impl AsyncBufRead + Unpin)) -> io::Result<bool> {
    const HAS_CHECKSUM: u8 = 2;
    const HAS_EXTRA: u8 = 4;
    const HAS_NAME: u8 = 8;
    const HAS_COMMENT: u8 = 16;

    for expected in gzip::MAGIC {
        if peek(source).await? != Some(expected) {
            return Ok(false);
        }
        source.consume(1);
    }
    let mut fixed_part = [0; 8];
    source.read_exact(&mut fixed_part).await?;
    let [_method, flags, ..] = fixed_part;
    if flags & HAS_EXTRA != 0 {
        let length = source.read_u16_le().await?;
        skip(source, length.into()).await?;
    }
    for has_text in [HAS_NAME, HAS_COMMENT] {
        if flags & has_text != 0 {
            let mut text = Vec::new();
            source.take(LONGEST_GZIP_TEXT).read_until(0, &mut text).await?;
            if text.last() != Some(&0) {
                return Err(io::Error::other("its gzip header does not end"));
            }
        }
    }
    if flags & HAS_CHECKSUM != 0 {
        skip(source, 2).await?;
    }
    Ok(true)
}

async fn peek(source: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<u8>> {
    Ok(source.fill_buf().await?.first().copied())
}

/// Fewer bytes, if the source ends first.
async fn skip(source: &mut (impl AsyncBufRead + Unpin), length: u64) -> io::Result<()> {
    tokio::io::copy_buf(&mut source.take(length), &mut tokio::io::sink()).await?;
    Ok(())
}
