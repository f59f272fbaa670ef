//! Servers on loopback, and the other things that tests share.
//!
//! This crate is internal and makes no promise of stability.

#![allow(clippy::unwrap_used, reason = "a failure here should fail the test")]

mod daemon;
mod database;
mod http2;
mod nginx;
mod openssl;
mod pgbouncer;
mod postgres;
mod postgres_programs;
mod reply;
mod server;
mod tls;

use std::env;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

pub use daemon::{Daemon, free_address};
pub use database::Database;
pub use http2::Http2Fault;
pub use nginx::{LogLine, Nginx};
pub use openssl::OpenSsl;
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use reply::Reply;
pub use server::{Request, Server, ServerBuilder};
pub use tls::Certificate;

/// A show of one episode, with every field that a podcast may have.
pub const PODCAST: &str = include_str!("podcast.xml");

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of public feeds, OPML files and robots.txt cases.
pub fn corpus() -> PathBuf {
    let folder = env::var_os("MANNERLY_CORPUS")
        .map_or_else(|| repository().join("../shared/corpus"), PathBuf::from);
    folder.canonicalize().expect("set MANNERLY_CORPUS to the folder of the corpus")
}

/// A program of the Python environment that `scripts/test` sets up, such as `python` or `warcio`.
pub fn python_tool(name: &str) -> PathBuf {
    env::var_os("MANNERLY_TEST_VENV")
        .map_or_else(|| repository().join("target/venv"), PathBuf::from)
        .join("bin")
        .join(name)
}

/// Polls until `probe` gives a value. The deadline only ends a test that would hang.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
