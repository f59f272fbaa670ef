use mannerly_policy::Note;
use url::Url;

use super::Folder;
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
    /// What the reader calls it.
    pub title: Option<String>,
    pub folders: Vec<Folder>,
    pub full_text: bool,
    /// The reader wants a feed that no other reader shares.
    pub private: bool,
}

#[derive(Debug, PartialEq, serde::Serialize, utoipa::ToSchema)]
pub struct Rejected {
    pub line: usize,
    /// The start of what stood there, without credentials.
    pub text: String,
    pub reason: Note,
}

impl Rejected {
    fn new(line: usize, text: &str, reason: Note) -> Self {
        Self { line, text: excerpt(&urls::quotable(text)), reason }
    }

    /// A title or a folder that cannot be kept, which costs no feed.
    pub fn label(line: usize, text: &str, mut fault: Note) -> Self {
        fault.message += ". Only this was left out, and no feed";
        Self::new(line, text, fault)
    }
}

impl SubscriptionList {
    pub fn add(&mut self, line: usize, text: &str) {
        let feed = self.feed_or_reject(line, text, urls::parse_typed(text));
        self.feeds.extend(feed);
    }

    pub(super) fn feed_or_reject(
        &mut self,
        line: usize,
        text: &str,
        url: Result<Url, UrlError>,
    ) -> Option<ListedFeed> {
        let reason = match url {
            _ if text.contains(char::REPLACEMENT_CHARACTER) => Note::new(
                "bad_encoding",
                "the URL has bytes that are not UTF-8; save the file as UTF-8",
            ),
            Ok(url) => {
                let folders = Vec::new();
                return Some(ListedFeed {
                    line,
                    url,
                    title: None,
                    folders,
                    full_text: false,
                    private: false,
                });
            }
            Err(error) => error.into(),
        };
        self.reject(line, text, reason);
        None
    }

    pub(super) fn reject(&mut self, line: usize, text: &str, reason: Note) {
        self.rejected.push(Rejected::new(line, text, reason));
    }
}
