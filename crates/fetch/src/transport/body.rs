//! Reads a body into memory: decompressed, within its limit, its time and the budget.

use std::future::ready;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;

use async_compression::tokio::bufread::{
    BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use async_compression::zstd::DParameter;
use bytes::{BufMut, Bytes};
use futures_util::{FutureExt, StreamExt, stream};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt};
use tokio::task::coop::cooperative;
use tokio::time::{Instant, timeout_at};
use tokio_util::io::StreamReader;

use super::budget::{Budget, Share};

pub(crate) const ACCEPTED_CODINGS: &str = "gzip, deflate, br, zstd";

const MOST_CODINGS: usize = 3;
/// Each takes a new decoder, and an empty one brings the body no closer to its limit.
const MOST_FRAMES: usize = 10_000;
const DECODING_STEP: usize = 4 * 1024;
const FIRST_STEP: usize = 16 * 1024;
const LARGEST_STEP: usize = 1024 * 1024;
const GZIP_FIRST_BYTE: u8 = 0x1f;

pub(super) enum BodyError {
    TooLarge,
    Timeout,
    Broken(io::Error),
}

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
        let lines = headers.get_all(CONTENT_ENCODING).iter().filter_map(|line| line.to_str().ok());
        let labels = lines.flat_map(|line| line.split(','));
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

    fn decoder<'a>(
        self,
        first_byte: u8,
        source: impl AsyncBufRead + Send + 'a,
    ) -> Pin<Box<dyn AsyncRead + Send + 'a>> {
        match self {
            Self::Gzip => Box::pin(GzipDecoder::new(source)),
            // Some servers leave out the zlib wrapper: https://www.rfc-editor.org/rfc/rfc9110#section-8.4.1.2
            Self::Deflate if first_byte & 0x0f == 8 => Box::pin(ZlibDecoder::new(source)),
            Self::Deflate => Box::pin(DeflateDecoder::new(source)),
            Self::Brotli => Box::pin(BrotliDecoder::new(source)),
            // A window of 8 MiB at most: https://www.rfc-editor.org/rfc/rfc9659#section-3
            Self::Zstd => {
                Box::pin(ZstdDecoder::with_params(source, &[DParameter::window_log_max(23)]))
            }
        }
    }

    /// Whether its decoder can take megabytes.
    fn has_wide_window(self) -> bool {
        matches!(self, Self::Brotli | Self::Zstd)
    }

    /// Whether `byte` can start one more gzip member or zstd frame.
    fn continues_with(self, byte: u8) -> bool {
        matches!((self, byte), (Self::Gzip, GZIP_FIRST_BYTE) | (Self::Zstd, 0x28))
    }
}

/// What to do when the budget has no room.
#[derive(Clone, Copy, PartialEq)]
enum WhenFull {
    Wait,
    Stop,
}

#[derive(PartialEq)]
enum Progress {
    Done,
    Stopped,
}

pub(super) struct Buffer {
    bytes: Vec<u8>,
    share: Share,
    limit: usize,
    deadline: Instant,
}

impl Buffer {
    pub(super) fn new(budget: &Arc<Budget>, limit: usize, deadline: Instant) -> Self {
        Self { bytes: Vec::new(), share: budget.share(), limit, deadline }
    }

    /// `length` is that of `source`, if it is known.
    pub(super) async fn read(
        mut self,
        source: &mut (impl AsyncBufRead + Send + Unpin),
        length: Option<u64>,
        mut codings: Vec<Coding>,
    ) -> Result<Bytes, BodyError> {
        let streamed = codings.pop_if(|coding| !coding.has_wide_window());
        match (streamed, length.map(|length| usize::try_from(length).unwrap_or(usize::MAX))) {
            (Some(coding), _) => _ = self.decode(source, coding, WhenFull::Wait).await?,
            (None, Some(length)) if length > self.limit => return Err(BodyError::TooLarge),
            (None, length) => {
                // One byte of room lets the end be seen without growing.
                self.make_room(length.map_or(FIRST_STEP, |n| n.min(LARGEST_STEP) + 1)).await;
                self.append(source, WhenFull::Wait).await?;
            }
        }
        while let Some(coding) = codings.pop() {
            let coded = std::mem::take(&mut self.bytes);
            self.decode_in_turn(&coded, coding).await?;
        }
        self.share.finish(self.bytes.len());
        Ok(Bytes::from_owner(self))
    }

    /// Only a few bodies are decoded like this at once, and none waits for the budget meanwhile:
    /// it gives its turn up, waits, and starts again.
    async fn decode_in_turn(&mut self, coded: &[u8], coding: Coding) -> Result<(), BodyError> {
        let budget = self.share.budget();
        loop {
            let asked = Instant::now();
            let turn = budget.decoders.acquire().await;
            self.deadline += asked.elapsed();
            // In steps, so that other tasks and the deadline get their turn.
            let steps = stream::iter(coded.chunks(DECODING_STEP))
                .then(|step| cooperative(ready(io::Result::Ok(step))));
            let mut source = pin!(StreamReader::new(steps));
            if self.decode(&mut source, coding, WhenFull::Stop).await? == Progress::Done {
                return Ok(());
            }
            drop(turn);
            let reached = std::mem::take(&mut self.bytes).len();
            self.wait_for((4 * reached).min(self.limit) + LARGEST_STEP).await;
        }
    }

    async fn decode(
        &mut self,
        source: &mut (impl AsyncBufRead + Send + Unpin),
        coding: Coding,
        when_full: WhenFull,
    ) -> Result<Progress, BodyError> {
        let mut next = self.peek(source).await?;
        for _ in 0..MOST_FRAMES {
            let Some(byte) = next else { return Ok(Progress::Done) };
            let mut decoder = coding.decoder(byte, &mut *source);
            if self.append(&mut decoder, when_full).await? == Progress::Stopped {
                return Ok(Progress::Stopped);
            }
            drop(decoder);
            next = self.peek(source).await?.filter(|&byte| coding.continues_with(byte));
        }
        Err(BodyError::Broken(io::Error::other(format!("it has {MOST_FRAMES} frames or more"))))
    }

    async fn peek(
        &mut self,
        source: &mut (impl AsyncBufRead + Unpin),
    ) -> Result<Option<u8>, BodyError> {
        Ok(in_time(self.deadline, source.fill_buf()).await?.first().copied())
    }

    async fn append(
        &mut self,
        source: &mut (impl AsyncRead + Unpin),
        when_full: WhenFull,
    ) -> Result<Progress, BodyError> {
        loop {
            if self.bytes.len() == self.bytes.capacity() {
                let more = self.bytes.len().clamp(FIRST_STEP, LARGEST_STEP);
                if when_full == WhenFull::Wait {
                    self.make_room(more).await;
                } else if self.make_room(more).now_or_never().is_none() {
                    return Ok(Progress::Stopped);
                }
                // Decompression can go on for long without once waiting for the network.
                tokio::task::consume_budget().await;
            }
            let room = self.bytes.capacity() - self.bytes.len();
            let mut room = (&mut self.bytes).limit(room);
            if in_time(self.deadline, source.read_buf(&mut room)).await? == 0 {
                return Ok(Progress::Done);
            }
            if self.bytes.len() > self.limit {
                return Err(BodyError::TooLarge);
            }
        }
    }

    async fn make_room(&mut self, more: usize) {
        self.wait_for(self.bytes.len() + more).await;
        self.bytes.reserve_exact(more);
    }

    /// Time spent waiting for the budget is not the server's, so it moves the deadline.
    async fn wait_for(&mut self, length: usize) {
        let started = Instant::now();
        self.share.grow_to(length).await;
        self.deadline += started.elapsed();
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

async fn in_time<T>(
    deadline: Instant,
    read: impl Future<Output = io::Result<T>>,
) -> Result<T, BodyError> {
    timeout_at(deadline, read).await.map_err(|_| BodyError::Timeout)?.map_err(BodyError::Broken)
}
