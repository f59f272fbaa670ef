use mannerly_policy::Note;
use url::Url;

use crate::text::excerpt;
use crate::urls::{self, UrlError};

#[derive(Debug, Default, PartialEq)]
pub struct SubscriptionList {
    /// In the file's order, with any repeats.
    pub feeds: Vec<ListedFeed>,
    pub rejected: Vec<Rejected>,
}

#[derive(Debug, PartialEq)]
pub struct ListedFeed {
    pub line: usize,
    pub url: Url,
}

#[derive(Debug, PartialEq, serde::Serialize, utoipa::ToSchema)]
pub struct Rejected {
    pub line: usize,
    /// The start of what stood there, without credentials.
    pub text: String,
    pub reason: Note,
}

impl SubscriptionList {
    pub fn add(&mut self, line: usize, text: &str) {
        self.add_parsed(line, text, urls::parse_typed(text));
    }

    pub(super) fn add_parsed(&mut self, line: usize, text: &str, url: Result<Url, UrlError>) {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let message = "the URL has bytes that are not UTF-8; save the file as UTF-8";
            return self.reject(line, text, Note::new("bad_encoding", message));
        }
        match url {
            Ok(url) => self.feeds.push(ListedFeed { line, url }),
            Err(error) => self.reject(line, text, error.into()),
        }
    }

    pub(super) fn reject(&mut self, line: usize, text: &str, reason: Note) {
        self.rejected.push(Rejected { line, text: excerpt(&urls::quotable(text)), reason });
    }
}
