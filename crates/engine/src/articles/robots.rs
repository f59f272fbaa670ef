//! What each origin's robots.txt has said (<https://www.rfc-editor.org/rfc/rfc9309#section-2.3>).

use std::sync::Arc;

use lru::LruCache;
use mannerly_fetch::{Error, Response};
use mannerly_formats::headers;
use mannerly_formats::robots::Robots;
use mannerly_policy::crawl::outage::ROBOTS_UNREADABLE;
use mannerly_policy::{DAY, MINUTE, Note, Time};
use parking_lot::Mutex;
use url::{Origin, Url};

use super::outcome::Miss;

/// The files that are remembered are no longer than this together.
const MOST_BYTES: usize = 8 << 20;
/// What the least of them counts for, and the most: the rest of a file is not read.
const FILE_BYTES: (usize, usize) = (512, 512 << 10);

#[derive(Clone)]
pub(super) struct RobotsFile {
    /// Without rules no page is requested, and all share the reason.
    pub rules: Result<Arc<Robots>, Miss>,
    expires: Time,
    bytes: usize,
}

impl RobotsFile {
    pub fn read(result: Result<Response, Error>, bot: &str, now: Time) -> Self {
        let file = match result {
            Ok(Response { head, .. }) if headers::is_challenge(&head.headers) => {
                Err(Miss::of_head(&head))
            }
            Ok(Response { head, .. }) if head.status.is_server_error() => {
                Err(unreadable(format!("the server answered {}", head.status)))
            }
            // With any other status than 2xx the body is skipped, and so sets no rules.
            Ok(Response { body, .. }) => body.into_bytes().map_err(unreadable),
            Err(Error::RedirectLoop | Error::TooManyRedirects(_) | Error::BadRedirect) => {
                Ok(Default::default())
            }
            Err(error) if error.is_disallowed() => Err(Miss::Final(error.note())),
            Err(error) => Err(unreadable(error)),
        };
        let (least, most) = FILE_BYTES;
        Self {
            expires: now + if file.is_ok() { DAY } else { MINUTE },
            bytes: file.as_ref().map_or(0, |file| file.len()).clamp(least, most),
            rules: file.map(|file| Arc::new(Robots::parse(&file, bot))),
        }
    }
}

fn unreadable(cause: impl ToString) -> Miss {
    let message = format!("the site's robots.txt could not be read: {}", cause.to_string());
    Miss::Failed(Note::new(ROBOTS_UNREADABLE, message))
}

#[derive(Clone, Default)]
pub(super) struct RobotsCache(Arc<Mutex<Files>>);

struct Files {
    by_origin: LruCache<Origin, RobotsFile>,
    bytes: usize,
}

impl Default for Files {
    fn default() -> Self {
        Self { by_origin: LruCache::unbounded(), bytes: 0 }
    }
}

impl RobotsCache {
    pub fn get(&self, page: &Url, now: Time) -> Option<RobotsFile> {
        self.0.lock().by_origin.get(&page.origin()).filter(|file| now < file.expires).cloned()
    }

    pub fn insert(&self, page: &Url, file: RobotsFile) {
        let files = &mut *self.0.lock();
        files.bytes += file.bytes;
        if let Some(replaced) = files.by_origin.put(page.origin(), file) {
            files.bytes -= replaced.bytes;
        }
        while files.bytes > MOST_BYTES
            && let Some((_, oldest)) = files.by_origin.pop_lru()
        {
            files.bytes -= oldest.bytes;
        }
    }
}
