use std::time::Duration;

use async_compression::Level;
use async_compression::tokio::bufread::{
    BrotliEncoder, DeflateEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder,
};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use mannerly_testkit::{Reply, Server};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::*;
use crate::{BodyLimit, Size};

const TEXT: &[u8] = b"a page, a page, a page";

async fn all(mut source: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).await.unwrap();
    bytes
}

async fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(GzipEncoder::new(bytes)).await
}

async fn decoded(door: &Door, label: &'static str, body: Vec<u8>) -> Result<Bytes, Error> {
    let server =
        Server::start(move |_| Reply::html(body.clone()).header("content-encoding", label));
    get(door, &server.url("/")).await
}

#[tokio::test]
async fn every_compression_is_undone_and_other_labels_are_ignored() {
    let (first, second) = TEXT.split_at(9);
    for (label, body) in [
        ("GZip", gzip(TEXT).await),
        ("gzip", [gzip(first).await, gzip(second).await, b"\n".to_vec()].concat()),
        ("deflate", all(ZlibEncoder::new(TEXT)).await),
        ("deflate", all(DeflateEncoder::new(TEXT)).await),
        ("br", all(BrotliEncoder::with_quality(TEXT, Level::Fastest)).await),
        ("zstd", all(ZstdEncoder::new(TEXT)).await),
        ("zstd, gzip", gzip(&all(ZstdEncoder::new(TEXT)).await).await),
        ("utf-8", TEXT.to_vec()),
        ("none", TEXT.to_vec()),
    ] {
        assert_eq!(decoded(&door(), label, body).await.unwrap(), TEXT, "{label}");
    }
    assert_eq!(decoded(&door(), "gzip", Vec::new()).await.unwrap(), "");
}

#[tokio::test]
async fn what_curl_or_a_browser_reads_is_read() {
    let packed = gzip(TEXT).await;
    let data = all(DeflateEncoder::new(TEXT)).await;
    let zlib = all(ZlibEncoder::new(TEXT)).await;
    let brotli = all(BrotliEncoder::with_quality(TEXT, Level::Fastest)).await;
    let zstd = all(ZstdEncoder::new(TEXT)).await;
    let without_trailer = &packed[..packed.len() - 8];
    let full_header = b"\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0a\0feed.xml\0a comment\0cc";
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab";
    let mut five_times = TEXT.to_vec();
    for _ in 0..5 {
        five_times = gzip(&five_times).await;
    }
    let cases: [(&str, &[&[u8]]); 13] = [
        ("x-gzip", &[&packed]),
        ("identity, gzip", &[&packed]),
        ("gzip, gzip,gzip, GZIP, gzip", &[&five_times]),
        ("gzip", &[&packed, b"\x1f and other bytes"]),
        ("gzip", &[without_trailer]),
        ("gzip", &[without_trailer, b"checksum"]),
        ("gzip", &[full_header, &data]),
        ("gzip", &[&zlib]),
        ("deflate", &[&zlib[..zlib.len() - 4]]),
        ("deflate", &[&zlib, b"other bytes"]),
        ("br", &[&brotli, b"other bytes"]),
        ("zstd", &[skippable, &zstd]),
        ("zstd", &[&all(ZstdEncoder::new(&b""[..])).await, skippable, &zstd]),
    ];
    let door = door();
    for (index, (label, parts)) in cases.into_iter().enumerate() {
        let body = decoded(&door, label, parts.concat()).await;
        assert_eq!(body.unwrap_or_else(|error| panic!("{index}: {error}")), TEXT, "{index}");
    }
}

#[tokio::test]
async fn gzip_is_read_as_a_transfer_coding_and_byte_by_byte() {
    let mut reply = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n".to_vec();
    for byte in [gzip(&TEXT[..9]).await, gzip(&TEXT[9..]).await].concat() {
        reply.extend([b'1', b'\r', b'\n', byte, b'\r', b'\n']);
    }
    reply.extend(b"0\r\n\r\n");
    let server = Server::raw(move |_| reply.clone());
    assert_eq!(get(&door(), &server.url("/")).await.unwrap(), TEXT);
}

#[tokio::test]
async fn gzip_that_is_cut_before_the_end_of_its_data_is_an_error() {
    let packed = gzip(TEXT).await;
    let cuts = (1..packed.len() - 8).map(async |length| {
        assert!(decoded(&door(), "gzip", packed[..length].to_vec()).await.is_err(), "{length}");
    });
    join_all(cuts).await;
}

#[tokio::test]
async fn a_gzip_file_is_unpacked_within_the_limit_if_a_feed_is_wanted() {
    let door = door_with(Limits { feed: Size::kib(1), ..Limits::default() });
    let file_as = async |limit, file: Vec<u8>| {
        let server = Server::start(move |_| Reply::ok("application/gzip", file.clone()));
        body_of(fetch(&door, Request { limit, ..request(&server.url("/")) }).await)
    };
    let file = gzip(&[b'a'; 1024]).await;
    assert_eq!(file_as(BodyLimit::Feed, file.clone()).await.unwrap(), [b'a'; 1024][..]);
    assert_eq!(file_as(BodyLimit::Page, file.clone()).await.unwrap(), file);
    let too_large = file_as(BodyLimit::Feed, gzip(&[b'a'; 1025]).await).await;
    assert!(matches!(too_large, Err(Error::TooLarge { .. })));
}

#[tokio::test]
async fn the_limit_counts_the_bytes_after_decompression() {
    let door = door_with(Limits { page: Size::kib(100), ..Limits::default() });
    for (length, fits) in [(102_400, true), (102_401, false)] {
        let plain = vec![b'a'; length];
        for (label, body) in [("gzip", gzip(&plain).await), ("identity", plain)] {
            match decoded(&door, label, body).await {
                Ok(body) => assert!(fits && body.len() == length),
                Err(error) => {
                    assert!(!fits && error.to_string().contains("limit of 100 KiB"), "{error}")
                }
            }
        }
    }
}

#[tokio::test]
async fn an_endless_body_ends_at_the_limit_and_an_unwanted_one_is_not_read() {
    let endless = || stream::repeat_with(|| Ok(Bytes::from_static(&[b'a'; 4096])));
    let server = Server::start(move |_| Reply::status(200).stream(endless()));
    let door = door_with(Limits { page: Size::mib(1), ..Limits::default() });
    assert_eq!(error_code(&door, &server.url("/")).await, "too_large");

    let unwanted = Request { wants_body: |_| false, ..request(&server.url("/")) };
    assert_eq!(body_of(fetch(&door, unwanted).await).unwrap(), "");
}

#[tokio::test]
async fn countless_empty_frames_are_refused() {
    for (label, frame) in
        [("gzip", gzip(b"").await), ("zstd", all(ZstdEncoder::new(&b""[..])).await)]
    {
        let error = decoded(&door(), label, frame.repeat(20_000)).await.unwrap_err();
        assert!(error.to_string().contains("10000 frames"), "{error}");
    }
}

#[tokio::test]
async fn a_body_that_is_cut_short_is_an_error() {
    let server = Server::raw(|line| match line.split(' ').nth(1).unwrap() {
        "/length" => b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf".to_vec(),
        "/chunks" => b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n".to_vec(),
        _ => b"HTTP/1.0 200 OK\r\n\r\nall".to_vec(),
    });
    assert_eq!(error_code(&door(), &server.url("/length")).await, "bad_response");
    assert_eq!(error_code(&door(), &server.url("/chunks")).await, "bad_response");
    assert_eq!(get(&door(), &server.url("/until-closed")).await.unwrap(), "all");

    let mut compressed = gzip(TEXT).await;
    compressed.truncate(compressed.len() - 10);
    assert!(decoded(&door(), "gzip", compressed).await.is_err());
}

#[tokio::test]
async fn a_silent_server_and_a_stalled_body_time_out() {
    let server = Server::start(|request| match request.target.as_str() {
        "/silent" => Reply::html("late").after(Duration::from_secs(3600)),
        _ => Reply::status(200).stream(stream::iter([Ok("some".into())]).chain(stream::pending())),
    });
    let limit = Duration::from_millis(200);
    let door = door_with(Limits { header_timeout: limit, ..Limits::default() });
    assert_eq!(error_code(&door, &server.url("/silent")).await, "timeout");

    let door = door_with(Limits { total_timeout: limit, ..Limits::default() });
    assert!(error_code(&door, &server.url("/stalled")).await.ends_with("timeout"));
}

#[tokio::test]
async fn bodies_that_together_exceed_the_budget_all_arrive() {
    let door = door_with(Limits { buffered: Size::mib(1), ..Limits::default() });
    let plain = vec![b'a'; 3 << 20];
    let zstd = all(ZstdEncoder::new(&*plain)).await;
    let bodies = [("identity", &plain), ("zstd", &zstd)].repeat(4).into_iter();
    let lengths =
        bodies.map(async |(label, body)| decoded(&door, label, body.clone()).await.unwrap().len());
    assert_eq!(join_all(lengths).await, [3 << 20; 8]);
}
