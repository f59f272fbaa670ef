//! Reads a body into memory: decompressed, within its limit, its time and the budget.

use std::future::ready;
use std::io;
use std::pin::pin;
use std::time::Duration;

use bytes::{BufMut, Bytes};
use futures_util::{FutureExt, StreamExt, stream};
use mannerly_formats::gzip;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt};
use tokio::task::coop::cooperative;
use tokio_util::io::StreamReader;

use super::budget::{Share, UNCOUNTED};
use super::coding::Coding;
use crate::lane::PROMPT;
use crate::stopwatch::Stopwatch;

/// Each takes a new decoder, and an empty one brings the body no closer to its limit.
const MOST_FRAMES: usize = 10_000;
const DECODING_STEP: usize = 4 * 1024;
const FIRST_STEP: usize = 16 * 1024;
const LARGEST_STEP: usize = 1024 * 1024;

pub(super) enum BodyError {
    TooLarge,
    Timeout,
    GaveWay,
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
    time: TimeLimit,
}

pub(super) struct TimeLimit {
    pub(super) stopwatch: Stopwatch,
    pub(super) total: Duration,
}

impl ResponseBuffer {
    pub(super) fn new(share: Share, limit: usize, time: TimeLimit) -> Self {
        Self { bytes: Vec::new(), share, limit, time }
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
            // One byte of room lets the end be seen without growing. Bytes that are only announced
            // take nothing from the budget.
            self.make_room(length.map_or(FIRST_STEP, |n| n.min(UNCOUNTED - 1) + 1)).await;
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
            let stopped = self.time.stopwatch.stop();
            let turn = budget.decoders.acquire().await;
            drop(stopped);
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
        let mut has_frame = self.time.allow(coding.find_first_frame(source)).await?;
        for _ in 0..MOST_FRAMES {
            if !has_frame {
                return Ok(ReadProgress::Done);
            }
            let mut decoder = coding.decoder(&mut *source);
            if self.append(&mut decoder, when_full).await? == ReadProgress::Stopped {
                return Ok(ReadProgress::Stopped);
            }
            drop(decoder);
            has_frame = self.time.allow(coding.find_next_frame(source)).await?;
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
            let count = tokio::select! {
                biased;
                count = self.time.allow(source.read_buf(&mut room)) => count?,
                () = recalled(&self.share, &self.time.stopwatch), if when_full == WhenFull::Wait => {
                    return Err(BodyError::GaveWay);
                }
            };
            if count == 0 {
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

    /// Time spent waiting for the budget is not the server's.
    async fn wait_for(&mut self, length: usize) {
        let _stopped = self.time.stopwatch.stop();
        self.share.grow_to(length).await;
    }
}

impl AsRef<[u8]> for ResponseBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl TimeLimit {
    async fn allow<T>(&self, read: impl Future<Output = io::Result<T>>) -> Result<T, BodyError> {
        let result = self.stopwatch.timeout(self.total, read).await;
        result.map_err(|_| BodyError::Timeout)?.map_err(BodyError::Broken)
    }
}

/// Ends once the server has turned out slow, and the prompt lane needs the bytes that it holds.
async fn recalled(share: &Share, stopwatch: &Stopwatch) {
    stopwatch.reaches(PROMPT).await;
    share.wanted().await;
}

#[cfg(test)]
mod tests {
    use mannerly_policy::MINUTE;
    use tokio::io::BufReader;
    use tokio::task::JoinSet;
    use tokio::time::{Instant, sleep};

    use super::*;
    use crate::lane::Lane;
    use crate::transport::budget::BufferBudget;

    const MIB: usize = 1 << 20;

    /// The server announces `length` bytes, sends `sent` of them at once, and then nothing.
    async fn download(share: Share, length: usize, sent: usize) -> Result<usize, BodyError> {
        let (_server, silence) = tokio::io::duplex(1);
        let body = tokio::io::repeat(b'a').take(sent as u64).chain(silence).take(length as u64);
        let time = TimeLimit { stopwatch: Stopwatch::start(), total: 2 * MINUTE };
        let (mut source, length) = (BufReader::new(body), Some(length as u64));
        let buffer = ResponseBuffer::new(share, 64 * MIB, time);
        Ok(buffer.read(&mut source, length, Vec::new(), false).await?.len())
    }

    /// How long a whole body waits behind `count` that stall after `sent` bytes.
    async fn wait(lane: Lane, (stalling, count, sent): (Lane, usize, usize)) -> Duration {
        let (budget, mut others) = (BufferBudget::new(16 * MIB), JoinSet::new());
        for _ in 0..count {
            others.spawn(download(budget.share(stalling), 50 * MIB, sent));
        }
        sleep(Duration::from_millis(1)).await;
        let start = Instant::now();
        assert!(download(budget.share(lane), 2 * MIB, 2 * MIB).await.is_ok());
        start.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn bodies_that_stall_in_one_lane_leave_the_other_its_share() {
        for lane in [Lane::Prompt, Lane::Ordinary] {
            assert_eq!(wait(lane, (lane.other(), 50, 20 * MIB)).await, Duration::ZERO);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn bytes_that_are_only_announced_hold_nobody_up() {
        assert_eq!(wait(Lane::Ordinary, (Lane::Ordinary, 500, 10)).await, Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn a_body_that_stalls_in_the_prompt_lane_gives_way() {
        let waited = wait(Lane::Prompt, (Lane::Prompt, 1, 20 * MIB)).await;
        assert!(!waited.is_zero() && waited <= PROMPT, "{waited:?}");
    }
}
