//! <https://www.rssboard.org/media-rss>

use std::io::{self, Write};

use crate::feed::Enclosure;
use crate::xml::{XmlWriter, written};

/// Whether more is known of the file than an enclosure and its episode can say.
pub(super) fn has_details(file: &Enclosure) -> bool {
    let Enclosure { medium, title, description, width, height, .. } = file;
    [medium, title, description].iter().any(|text| text.is_some()) || width.or(*height).is_some()
}

pub(super) fn content(xml: &mut XmlWriter<impl Write>, file: &Enclosure) -> io::Result<()> {
    let length = written(file.length);
    let [width, height, duration] = [file.width, file.height, file.duration_seconds].map(written);
    let attributes = [
        ("url", Some(&*file.url)),
        ("type", file.media_type.as_deref()),
        ("medium", file.medium.as_deref()),
        ("fileSize", length.as_deref()),
        ("width", width.as_deref()),
        ("height", height.as_deref()),
        ("duration", duration.as_deref()),
    ];
    xml.open("media:content", &attributes)?;
    for (name, text) in [("media:title", &file.title), ("media:description", &file.description)] {
        if let Some(text) = text {
            xml.text(name, &[("type", Some("plain"))], text)?;
        }
    }
    xml.close()
}
