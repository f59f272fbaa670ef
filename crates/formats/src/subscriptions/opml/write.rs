use std::io::{self, Write};

use url::Url;

use crate::urls;
use crate::xml::XmlWriter;

pub struct OpmlWriter<W>(XmlWriter<W>);

impl<W: Write> OpmlWriter<W> {
    pub fn new(output: W, title: &str) -> io::Result<Self> {
        let mut writer = XmlWriter::new(output)?;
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
        let text = title.or(Some(&masked));
        let attributes = [
            ("type", Some("rss")),
            ("text", text),
            ("title", title),
            ("xmlUrl", Some(url.as_str())),
        ];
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
