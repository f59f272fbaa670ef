//! A sample site behind a limiter.
//!
//! The limiter refuses more than two requests at a time. A visitor that has overrun it is also
//! refused the costly stock pages for the rest of its visit, so only a gentle crawl sees those.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use super::shop_pages::ShopPages;

const CONNECTIONS: usize = 2;
const WORK: Duration = Duration::from_millis(120);

pub struct Shop {
    port: u16,
    slots: Semaphore,
    overrun: AtomicBool,
    visits: AtomicU32,
}

impl Shop {
    pub fn new(port: u16) -> Self {
        let slots = Semaphore::new(CONNECTIONS);
        Self { port, slots, overrun: AtomicBool::default(), visits: AtomicU32::default() }
    }

    pub async fn answer(&self, path: &str) -> Response {
        let refusal = (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")]);
        let Ok(_slot) = self.slots.try_acquire() else {
            self.overrun.store(true, Relaxed);
            return refusal.into_response();
        };
        tokio::time::sleep(WORK).await;
        // A crawler's visit starts here.
        if path == "/robots.txt" {
            self.overrun.store(false, Relaxed);
            self.visits.fetch_add(1, Relaxed);
            return "User-agent: *\nDisallow: /basket\n".into_response();
        }
        if path.ends_with("/stock") && self.overrun.load(Relaxed) {
            return refusal.into_response();
        }
        ShopPages { port: self.port, week: self.visits.load(Relaxed) }.answer(path)
    }
}
