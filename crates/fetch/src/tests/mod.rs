//! The door as a whole: on loopback for the wiring, and on a paused clock for the waiting.

mod bodies;
mod connections;
mod freezes;
mod lanes;
mod redirects;
mod waiting;

use bytes::Bytes;
use mannerly_policy::governor;

use crate::{Clock, Door, DoorOptions, Error, FetchEnd, Fetched, Limits, Purpose, Request};

fn options() -> DoorOptions {
    DoorOptions { allow_network: vec!["127.0.0.0/8".parse().unwrap()], ..DoorOptions::default() }
}

fn door_with(limits: Limits) -> Door {
    Door::new(DoorOptions { limits, ..options() }, Clock::system()).unwrap()
}

fn door() -> Door {
    door_with(Limits::default())
}

fn request(url: &str) -> Request {
    Request::get(url.parse().unwrap(), Purpose::Audit)
}

async fn fetch(door: &Door, request: Request) -> Fetched {
    door.fetch(request, governor::RunLimits::CRAWL).await
}

fn body_of(fetched: Fetched) -> Result<Bytes, Error> {
    match fetched.end {
        FetchEnd::Answered(response) => response.body.into_bytes(),
        FetchEnd::Failed(error) => Err(error),
        end @ FetchEnd::RateLimited { .. } => panic!("{end:?}"),
    }
}

async fn get(door: &Door, url: &str) -> Result<Bytes, Error> {
    body_of(fetch(door, request(url)).await)
}

async fn error_code(door: &Door, url: &str) -> String {
    get(door, url).await.unwrap_err().note().code.into_owned()
}
