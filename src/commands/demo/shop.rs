//! A sample site with broken links, behind a limiter.
//!
//! The limiter refuses more than two requests at a time. A visitor that has overrun it is also
//! refused the costly stock pages for the rest of its visit, so only a gentle crawl sees those.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{Html, IntoResponse, Redirect, Response};
use tokio::sync::Semaphore;

const CONNECTIONS: usize = 2;
const WORK: Duration = Duration::from_millis(120);
const SHELVES: [&str; 4] = ["teapots", "cups", "trays", "kettles"];
const ITEMS: u32 = 12;

pub struct Shop {
    slots: Semaphore,
    overrun: AtomicBool,
}

impl Default for Shop {
    fn default() -> Self {
        Self { slots: Semaphore::new(CONNECTIONS), overrun: AtomicBool::default() }
    }
}

impl Shop {
    pub async fn answer(&self, path: &str) -> Response {
        let refusal = (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")]);
        let Ok(_slot) = self.slots.try_acquire() else {
            self.overrun.store(true, Relaxed);
            return refusal.into_response();
        };
        tokio::time::sleep(WORK).await;
        match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            // A crawler's visit starts here.
            ["robots.txt"] => {
                self.overrun.store(false, Relaxed);
                "User-agent: *\nDisallow: /basket\n".into_response()
            }
            [""] => {
                let others = ["sale", "basket", "gift-cards", "catalogue-2019"];
                page("The Teapot Shop", SHELVES.into_iter().chain(others).map(String::from))
            }
            [shelf] if SHELVES.contains(&shelf) => {
                let items = (1..=ITEMS).map(|number| format!("{shelf}/{number}"));
                let others = [format!("{shelf}/stock"), "delivery".to_owned()];
                page(&format!("All {shelf}"), others.into_iter().chain(items))
            }
            [_, "stock"] if self.overrun.load(Relaxed) => refusal.into_response(),
            [shelf, "stock"] if SHELVES.contains(&shelf) => {
                page(&format!("Our stock of {shelf}"), [])
            }
            [shelf, item] if SHELVES.contains(&shelf) => match item.parse() {
                Ok(number @ 1..=ITEMS) => {
                    page(&format!("No. {number} of our {shelf}"), [shelf.to_owned()])
                }
                _ => StatusCode::NOT_FOUND.into_response(),
            },
            ["sale"] => Redirect::permanent("/teapots").into_response(),
            ["gift-cards"] => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            ["catalogue-2019"] => StatusCode::GONE.into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

fn page(title: &str, paths: impl IntoIterator<Item = String>) -> Response {
    let links: String =
        paths.into_iter().map(|path| format!(r#"<li><a href="/{path}">{path}</a>"#)).collect();
    Html(format!("<!doctype html><title>{title}</title><h1>{title}</h1><ul>{links}</ul>"))
        .into_response()
}
