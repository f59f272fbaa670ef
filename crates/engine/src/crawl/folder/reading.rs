//! What a static host would answer for a URL of the folder.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::thread::available_parallelism;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, StatusCode};
use mannerly_fetch::{Body, BodyLimit, Error, Head, Limits, Request, Response};
use mannerly_formats::gzip;
use mannerly_policy::Note;
use mannerly_policy::crawl::PageStatus;
use mannerly_store::crawls::frontier::PageOutcome;
use tokio::sync::Semaphore;

use super::index::{FolderIndex, Lookup, media_type};

pub(in crate::crawl) struct FolderReader {
    pub index: Arc<FolderIndex>,
    /// One for each core. A turn covers the parsing too, so few files are in memory at once.
    pub turns: Semaphore,
    limits: Limits,
}

impl FolderReader {
    pub fn new(index: Arc<FolderIndex>, limits: Limits) -> Self {
        let cores = available_parallelism().map_or(1, NonZeroUsize::get);
        Self { index, turns: Semaphore::new(cores), limits }
    }

    /// Without a file to serve, it returns the row that says why.
    pub fn read(&self, request: &Request) -> Result<Response, Box<PageOutcome>> {
        let found = self.index.look_up(&request.url);
        if let Some(response) = self.redirect(request, !matches!(found, Lookup::Missing)) {
            return Ok(response);
        }
        let (status, why) = match found {
            Lookup::File { name, path } => match self.serve(request, name, path) {
                Ok(response) => return Ok(response),
                Err(cause) => {
                    let why = format!("the file cannot be read: {cause}");
                    (PageStatus::Failed, Note::new("unreadable_file", why))
                }
            },
            Lookup::LinkOut => {
                let why = "it is a symbolic link that leads out of the folder, and is not read";
                (PageStatus::Disallowed, Note::new("outside_folder", why))
            }
            Lookup::Missing => {
                let why = self.index.why_missing(&request.url);
                (PageStatus::NotFound, Note::new("no_such_file", why))
            }
        };
        let http_status =
            (status == PageStatus::NotFound).then_some(StatusCode::NOT_FOUND.as_u16());
        Err(Box::new(PageOutcome { http_status, ..PageOutcome::new(status, Some(why)) }))
    }

    fn redirect(&self, request: &Request, has_file: bool) -> Option<Response> {
        let target = self.index.redirects.target_of(request.url.path(), has_file)?;
        let target = request.url.join(&target).ok()?;
        let mut file = self.index.locate(target.clone());
        // A rule such as `/a.html /a 301!` leads back to the file that it names.
        if file == request.url {
            return None;
        }
        file.set_fragment(target.fragment());
        let location = HeaderValue::from_str(file.as_str()).ok()?;
        let headers = HeaderMap::from_iter([(LOCATION, location)]);
        let head = Head::local(StatusCode::MOVED_PERMANENTLY, headers);
        Some(Response { head, body: Body::Skipped })
    }

    fn serve(&self, request: &Request, name: &str, path: &Path) -> io::Result<Response> {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        let headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static(media_type(name))),
            (CONTENT_LENGTH, length.into()),
        ]);
        let head = Head::local(StatusCode::OK, headers);
        let (limit, setting) = self.limits.of_body(request.limit);
        let body = if !(request.wants_body)(&head) {
            Body::Skipped
        } else if length > limit.bytes() as u64 {
            Body::Failed(Error::TooLarge { limit, setting })
        } else {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            // A sitemap may be packed.
            if request.limit == BodyLimit::Feed {
                bytes = gzip::unpack(&bytes, limit.bytes()).map_err(io::Error::other)?.into_owned();
            }
            Body::Read(bytes.into())
        };
        Ok(Response { head, body })
    }
}
