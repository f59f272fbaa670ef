//! Reads a body into memory: decompressed, within its limit, its time and the budget.

use std::future::ready;
use std::io;
use std::pin::pin;
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use futures_util::{FutureExt, StreamExt, stream};
use mannerly_formats::gzip;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt};
use tokio::task::coop::cooperative;
use tokio::time::{Instant, timeout_at};
use tokio_util::io::StreamReader;

use super::budget::{BufferBudget, Share};
use super::coding::Coding;

/// Each takes a new decoder, and an empty one brings the body no closer to its limit.
const MOST_FRAMES: usize = 10_000;
const DECODING_STEP: usize = 4 * 1024;
const FIRST_STEP: usize = 16 * 1024;
const LARGEST_STEP: usize = 1024 * 1024;

pub(super) enum BodyError {
    TooLarge,
    Timeout,
    Broken(io::Error),
}

/// What to do when the budget has no room.
#[derive(Clone, Copy, PartialEq)]
enum WhenFull {
    Wait,
    Stop,
}

#[derive(PartialEq)]
enum ReadProgress {
    Done,
    Stopped,
}

pub(super) struct ResponseBuffer {
    bytes: Vec<u8>,
    share: Share,
    limit: usize,
    deadline: Instant,
}

impl ResponseBuffer {
    pub(super) fn new(budget: &Arc<BufferBudget>, limit: usize, deadline: Instant) -> Self {
        Self { bytes: Vec::new(), share: budget.share(), limit, deadline }
    }

    /// `length` is that of `source`, if it is known. With `unpack_file`, a body that turns out to
    /// be a gzip file is unpacked too.
    pub(super) async fn read(
        mut self,
        source: &mut (impl AsyncBufRead + Send + Unpin),
        length: Option<u64>,
        mut codings: Vec<Coding>,
        unpack_file: bool,
    ) -> Result<Bytes, BodyError> {
        let streamed = codings.pop_if(|coding| !coding.has_wide_window());
        let length = length.map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if let Some(coding) = streamed {
            self.decode(source, coding, WhenFull::Wait).await?;
        } else if length.is_some_and(|length| length > self.limit) {
            return Err(BodyError::TooLarge);
        } else {
            // One byte of room lets the end be seen without growing.
            self.make_room(length.map_or(FIRST_STEP, |n| n.min(LARGEST_STEP) + 1)).await;
            self.append(source, WhenFull::Wait).await?;
        }
        while let Some(coding) = codings.pop() {
            let coded = std::mem::take(&mut self.bytes);
            self.decode_in_turn(&coded, coding).await?;
        }
        if unpack_file && self.bytes.starts_with(&gzip::MAGIC) {
            let file = std::mem::take(&mut self.bytes);
            self.decode_in_turn(&file, Coding::Gzip).await?;
        }
        self.share.finish(self.bytes.len());
        Ok(Bytes::from_owner(self))
    }

    /// Only a few bodies are decoded like this at once, and none waits for the budget meanwhile:
    /// it gives its turn up, waits, and starts again.
    async fn decode_in_turn(&mut self, coded: &[u8], coding: Coding) -> Result<(), BodyError> {
        let budget = self.share.budget.clone();
        loop {
            let asked = Instant::now();
            let turn = budget.decoders.acquire().await;
            self.deadline += asked.elapsed();
            // In steps, so that other tasks and the deadline get their turn.
            let steps = stream::iter(coded.chunks(DECODING_STEP))
                .then(|step| cooperative(ready(io::Result::Ok(step))));
            let mut source = pin!(StreamReader::new(steps));
            if self.decode(&mut source, coding, WhenFull::Stop).await? == ReadProgress::Done {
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
    ) -> Result<ReadProgress, BodyError> {
        let mut has_frame = in_time(self.deadline, coding.find_first_frame(source)).await?;
        for _ in 0..MOST_FRAMES {
            if !has_frame {
                return Ok(ReadProgress::Done);
            }
            let mut decoder = coding.decoder(&mut *source);
            if self.append(&mut decoder, when_full).await? == ReadProgress::Stopped {
                return Ok(ReadProgress::Stopped);
            }
            drop(decoder);
            has_frame = in_time(self.deadline, coding.find_next_frame(source)).await?;
        }
        Err(BodyError::Broken(io::Error::other(format!("it has {MOST_FRAMES} frames or more"))))
    }

    async fn append(
        &mut self,
        source: &mut (impl AsyncRead + Unpin),
        when_full: WhenFull,
    ) -> Result<ReadProgress, BodyError> {
        loop {
            if self.bytes.len() == self.bytes.capacity() {
                let more = self.bytes.len().clamp(FIRST_STEP, LARGEST_STEP);
                if when_full == WhenFull::Wait {
                    self.make_room(more).await;
                } else if self.make_room(more).now_or_never().is_none() {
                    return Ok(ReadProgress::Stopped);
                }
                // Decompression can go on for long without once waiting for the network.
                tokio::task::consume_budget().await;
            }
            let room = self.bytes.capacity() - self.bytes.len();
            let mut room = (&mut self.bytes).limit(room);
            if in_time(self.deadline, source.read_buf(&mut room)).await? == 0 {
                return Ok(ReadProgress::Done);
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

impl AsRef<[u8]> for ResponseBuffer {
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
