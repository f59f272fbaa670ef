//! Writes XML that is well-formed whatever text it is given.

use std::io::{self, Write};

use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::text::is_control;

/// An attribute without a value is left out.
pub(crate) type AttributeList<'a> = &'a [(&'a str, Option<&'a str>)];

pub(crate) struct XmlWriter<W> {
    writer: quick_xml::Writer<W>,
    open: Vec<String>,
}

impl<W: Write> XmlWriter<W> {
    pub(crate) fn new(output: W) -> io::Result<Self> {
        let mut writer = quick_xml::Writer::new_with_indent(output, ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        Ok(Self { writer, open: Vec::new() })
    }

    pub(crate) fn open(&mut self, name: &str, attributes: AttributeList) -> io::Result<()> {
        self.open.push(name.to_owned());
        self.writer.write_event(Event::Start(tag(name, attributes)))
    }

    pub(crate) fn close(&mut self) -> io::Result<()> {
        let Some(name) = self.open.pop() else { return Ok(()) };
        self.writer.write_event(Event::End(BytesEnd::new(name)))
    }

    pub(crate) fn empty(&mut self, name: &str, attributes: AttributeList) -> io::Result<()> {
        self.writer.write_event(Event::Empty(tag(name, attributes)))
    }

    pub(crate) fn text(
        &mut self,
        name: &str,
        attributes: AttributeList,
        text: &str,
    ) -> io::Result<()> {
        self.open(name, attributes)?;
        self.writer.write_event(Event::Text(BytesText::new(&allowed(text))))?;
        self.close()
    }

    /// An element without attributes, if there is a value for it.
    pub(crate) fn optional(&mut self, name: &str, value: Option<impl ToString>) -> io::Result<()> {
        written(value).map_or(Ok(()), |text| self.text(name, &[], &text))
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        while !self.open.is_empty() {
            self.close()?;
        }
        let mut output = self.writer.into_inner();
        writeln!(output)?;
        Ok(output)
    }
}

pub(crate) fn written(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn tag<'a>(name: &'a str, attributes: AttributeList) -> BytesStart<'a> {
    let mut tag = BytesStart::new(name);
    for &(key, value) in attributes {
        if let Some(value) = value {
            tag.push_attribute((key, allowed(value).as_str()));
        }
    }
    tag
}

/// Without the characters that XML cannot hold (<https://www.w3.org/TR/xml/#charsets>).
fn allowed(text: &str) -> String {
    text.replace(|c| is_control(c) || matches!(c, '\u{fffe}' | '\u{ffff}'), "")
}
