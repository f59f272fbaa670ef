//! [OPML](https://opml.org/spec2.opml), in which readers exchange subscriptions.
//!
//! People edit these files by hand, and one lost quote makes an XML reader run on into the next
//! line. So the file is first cut at each `<outline`, and a fault stays within its own piece.

mod attributes;
mod extension;
mod folders;
mod nesting;
mod outline;
mod pieces;
#[cfg(test)]
mod tests;
mod write;

use folders::OpenFolders;
use mannerly_policy::Note;
use nesting::Nesting;
use outline::{Outline, OutlineTag};
use pieces::{Piece, PieceKind};
pub use write::{ExportedFeed, write_opml};

use super::plain_text::{ends_like_a_url, is_url};
use super::{Folder, ListedFeed, Rejected, SubscriptionList, checked_title};
use crate::text::{LineCounter, is_control};
use crate::urls;
use crate::xml::{self, unescape};

/// `None` if the text is something else.
pub(super) fn read(
    text: &str,
    max_depth: usize,
) -> Result<Option<SubscriptionList>, xml::XmlError> {
    let text = text.replace(is_control, "");
    let text = xml::expand_entities(&text)?.unwrap_or(text);
    let pieces = pieces::split(&text);
    if !is_opml(&text, &pieces) {
        return Ok(None);
    }
    let tags = outline::tags(&pieces);
    let nesting = Nesting::of(&tags, max_depth)?;

    let mut list = SubscriptionList::default();
    let mut lines = LineCounter::new(&text);
    let mut folders = OpenFolders::default();
    let mut next = 0;
    while let Some(tag) = tags.get(next) {
        match tag {
            OutlineTag::Start(outline) if outline.is_comment() => {
                if let Some(within) = nesting.tags_within(outline, next) {
                    next += within;
                } else {
                    let fault = "it is not clear where this commented outline ends, so only what \
                                 is indented under it is skipped; check the </outline> tags";
                    list.reject(lines.line_at(outline.offset), "", bad_outline(fault));
                    next += nesting.tags_indented_under(outline, next);
                }
            }
            OutlineTag::Start(outline) => {
                let line = lines.line_at(outline.offset);
                match meaning(outline, nesting.has_children(next)) {
                    Ok(Meaning::Feed(url)) => list.add_feed(line, url, outline, &folders),
                    Ok(Meaning::Folder) => {
                        let name = unescape(outline.title());
                        if let Err(fault) = folders.open(&name, nesting.end_of(next)) {
                            list.rejected.push(Rejected::label(line, &name, fault));
                        }
                    }
                    Ok(Meaning::Nothing) => {}
                    Err(reason) => list.reject(line, &unescape(outline.title()), reason),
                }
            }
            OutlineTag::Stray { offset, fault } => {
                list.reject(lines.line_at(*offset), "", bad_outline(fault))
            }
            OutlineTag::End => folders.close_at(next),
        }
        next += 1;
    }
    if is_cut_short(&pieces) {
        let line = lines.line_at(text.trim_end().len());
        // The cut is the reason why the last outline is broken.
        list.rejected.pop_if(|last| last.line == line && last.reason.code == "bad_outline");
        let message = "the file is cut short, so later feeds may be missing; export it again";
        list.reject(line, "", Note::new("cut_short", message));
    }
    Ok(Some(list))
}

/// The head may be missing or follow other text. But an outline that was pasted into a plain list,
/// or that a web page or a feed holds, does not make that OPML.
fn is_opml(text: &str, pieces: &[Piece]) -> bool {
    let start = text.trim_start();
    let starts_with =
        |tag: &str| start.get(..tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag));
    if starts_with("<!doctype html") || starts_with("<html") {
        return false;
    }
    let head = pieces.first().map_or("", |piece| piece.text);
    if head.contains("<rss") || head.contains("<feed") {
        return false;
    }
    let tags = pieces
        .iter()
        .filter(|piece| matches!(piece.kind, PieceKind::Root | PieceKind::Outline))
        .count();
    if tags == 0 {
        return false;
    }
    let is_plain_url = |line: &&str| {
        let has_attribute = line.contains("=\"") || line.contains("='");
        !has_attribute && (is_url(line) || (line.contains("://") && !line.contains('<')))
    };
    starts_with("<?xml") || starts_with("<opml") || tags > text.lines().filter(is_plain_url).count()
}

fn is_cut_short(pieces: &[Piece]) -> bool {
    let last =
        pieces.iter().rfind(|piece| matches!(piece.kind, PieceKind::Root | PieceKind::RootEnd));
    last.is_some_and(|piece| {
        let is_empty = piece.text.split_once('>').is_some_and(|(tag, _)| tag.ends_with('/'));
        piece.kind == PieceKind::Root && !is_empty
    })
}

fn bad_outline(message: &str) -> Note {
    Note::new("bad_outline", message)
}

enum Meaning<'a> {
    /// With its URL, still escaped.
    Feed(&'a str),
    Folder,
    /// An empty folder, or a note.
    Nothing,
}

fn meaning<'a>(outline: &Outline<'a>, has_children: bool) -> Result<Meaning<'a>, Note> {
    let fault = match outline.feed_url() {
        _ if outline.is_of_type("include") => {
            let message =
                "the outline includes another list, which is not fetched; save that and import it";
            return Err(Note::new("included_list", message));
        }
        Ok(Some(url)) => return Ok(Meaning::Feed(url)),
        Err(attributes::Unclear) => {
            "it is not clear where the outline's URL ends; check its quotes"
        }
        Ok(None) if outline.is_cut_off() => {
            "the outline breaks off before any xmlUrl; complete it or remove it"
        }
        Ok(None) if outline.is_of_type("link") => {
            "the outline is a link, not a feed; to follow it, give it an xmlUrl"
        }
        Ok(None) if !has_children && outline.looks_like_a_feed() => {
            "the outline has no xmlUrl; give it one with the feed's URL"
        }
        Ok(None) if outline.closes_itself() => return Ok(Meaning::Nothing),
        Ok(None) => return Ok(Meaning::Folder),
    };
    Err(bad_outline(fault))
}

impl SubscriptionList {
    fn add_feed(&mut self, line: usize, url: &str, outline: &Outline, folders: &OpenFolders) {
        let Some(mut feed) = self.feed_of_attribute(line, &unescape(url)) else { return };
        let title = unescape(outline.readers_title().unwrap_or_default());
        // Since `text` is required, a feed without a title has its URL there.
        let stand_ins = [&*unescape(url), feed.url.as_str(), &urls::masked(&feed.url)];
        if !stand_ins.contains(&&*title) {
            match checked_title(&title) {
                Ok(title) => feed.title = title,
                Err(fault) => self.rejected.push(Rejected::label(line, &title, fault)),
            }
        }
        feed.folders.extend(folders.innermost().cloned());
        for path in unescape(outline.categories()).split(',') {
            match Folder::of_path(path) {
                Ok(folder) => feed.folders.extend(folder),
                Err(fault) => self.rejected.push(Rejected::label(line, path, fault)),
            }
        }
        feed.full_text = outline.wants_full_text();
        feed.private = outline.is_private();
        self.feeds.push(feed);
    }

    fn feed_of_attribute(&mut self, line: usize, value: &str) -> Option<ListedFeed> {
        // `null` and `feed.xml` would parse as hosts.
        let is_word = !value.contains('/') && (!is_url(value) || ends_like_a_url(value));
        if is_word {
            let message = "the outline's xmlUrl is no URL; write one like https://example.org/feed";
            self.reject(line, value, Note::new("bad_url", message));
            return None;
        }
        self.feed_or_reject(line, value, urls::parse_typed_whole(value))
    }
}
