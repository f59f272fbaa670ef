//! [OPML](https://opml.org/spec2.opml), in which readers exchange subscriptions.

use std::io::{self, Write};

use mannerly_policy::Note;

use url::Url;

use super::{List, Unreadable};
use crate::urls;
use crate::xml::{Attributes, Lexer, Lines, Token, Tree, Writer, unescape};

pub(super) fn read(text: &str, max_depth: usize) -> Result<List, Unreadable> {
    let tree = Tree::parse(text, &["opml"], max_depth)?;
    let source = tree.source();
    let mut lines = Lines::new(source);
    let mut list = List::default();
    for (token, span) in Lexer::new(source) {
        let url = match token {
            Token::Start { attributes, .. } => feed_url(attributes),
            // Unescaped HTML in a description ends its tag early, and leaves the rest as text.
            Token::Text(text) => text
                .find("xmlUrl=")
                .filter(|_| text.contains('>'))
                .and_then(|at| feed_url(&text[at..])),
            _ => None,
        };
        if let Some(url) = url {
            list.add(lines.at(span.start), &unescape(url));
        }
    }
    if !tree.root().is_closed() {
        let message = "the file is cut short, so later feeds may be missing; export it again";
        list.reject(lines.at(source.trim_end().len()), "", Note::new("cut_short", message));
    }
    Ok(list)
}

/// Some readers write an empty `xmlUrl` on folders, and some write `url` in its place.
fn feed_url(attributes: &str) -> Option<&str> {
    let value = |name: &str| {
        let found = Attributes::new(attributes).find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim())
    };
    let is_feed = || value("type").is_some_and(|kind| kind.eq_ignore_ascii_case("rss"));
    let after_stray_quote =
        || feed_url(&attributes[attributes.rfind("xmlUrl=\"").filter(|&at| at > 0)?..]);
    match value("xmlUrl").filter(|url| !url.is_empty()).or_else(after_stray_quote) {
        None if is_feed() => value("url").or(value("xmlUrl")),
        url => url,
    }
}

pub struct OpmlWriter<W>(Writer<W>);

impl<W: Write> OpmlWriter<W> {
    pub fn new(output: W, title: &str) -> io::Result<Self> {
        let mut writer = Writer::new(output)?;
        writer.open("opml", &[("version", Some("2.0"))])?;
        writer.open("head", &[])?;
        writer.text("title", &[], title)?;
        writer.close()?;
        writer.open("body", &[])?;
        Ok(Self(writer))
    }

    /// A login stays in `xmlUrl`, where it is needed, and out of the name that readers display.
    pub fn feed(&mut self, url: &Url, title: Option<&str>) -> io::Result<()> {
        let masked = urls::masked(url);
        let (text, url) = (title.or(Some(&masked)), url.as_str());
        let attributes =
            [("type", Some("rss")), ("text", text), ("title", title), ("xmlUrl", Some(url))];
        self.0.empty("outline", &attributes)
    }

    /// For taking out what has been written so far.
    pub fn output(&mut self) -> &mut W {
        self.0.output()
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.finish()
    }
}
