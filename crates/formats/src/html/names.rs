//! The elements and attributes that are told apart.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    A,
    Area,
    /// `<audio>`, `<embed>` or `<track>`, which load their `src` alone.
    Embedded,
    Base,
    /// One of the commonest that start a new line.
    Block,
    Canvas,
    Dialog,
    Frame,
    H1,
    Html,
    Iframe,
    Img,
    Input,
    Link,
    Meta,
    Noscript,
    Object,
    Option,
    /// What stands around a page's own content: `<nav>`, `<aside>`, `<header>` or `<footer>`.
    Periphery,
    /// All the rest of the page is text.
    Plaintext,
    /// Any other whose content is text, whatever it looks like.
    RawText,
    Script,
    Source,
    Style,
    Svg,
    /// `<image>` or `<use>`.
    SvgImage,
    Template,
    Title,
    Video,
    Other,
}

impl Element {
    /// The name is in lower case.
    pub fn named(name: &[u8]) -> Self {
        match name {
            b"a" => Self::A,
            b"area" => Self::Area,
            b"audio" | b"embed" | b"track" => Self::Embedded,
            b"base" => Self::Base,
            b"br" | b"div" | b"p" | b"li" | b"td" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" => {
                Self::Block
            }
            b"canvas" => Self::Canvas,
            b"dialog" => Self::Dialog,
            b"frame" => Self::Frame,
            b"h1" => Self::H1,
            b"html" => Self::Html,
            b"iframe" => Self::Iframe,
            b"img" => Self::Img,
            b"input" => Self::Input,
            b"link" => Self::Link,
            b"meta" => Self::Meta,
            b"noscript" => Self::Noscript,
            b"object" => Self::Object,
            b"option" => Self::Option,
            b"nav" | b"aside" | b"header" | b"footer" => Self::Periphery,
            b"plaintext" => Self::Plaintext,
            b"textarea" | b"noembed" | b"noframes" | b"xmp" => Self::RawText,
            b"script" => Self::Script,
            b"source" => Self::Source,
            b"style" => Self::Style,
            b"svg" => Self::Svg,
            b"image" | b"use" => Self::SvgImage,
            b"template" => Self::Template,
            b"title" => Self::Title,
            b"video" => Self::Video,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Attribute {
    Alt,
    AriaHidden,
    AriaLabel,
    AriaLabelledby,
    Autocomplete,
    Background,
    Charset,
    Content,
    Data,
    Hidden,
    Href,
    Hreflang,
    HttpEquiv,
    Id,
    Imagesrcset,
    Lang,
    Name,
    Open,
    Poster,
    Property,
    Rel,
    Role,
    Src,
    Srcdoc,
    Srcset,
    Style,
    Tabindex,
    Title,
    Type,
    XlinkHref,
}

impl Attribute {
    /// The name is in lower case.
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"alt" => Self::Alt,
            b"aria-hidden" => Self::AriaHidden,
            b"aria-label" => Self::AriaLabel,
            b"aria-labelledby" => Self::AriaLabelledby,
            b"autocomplete" => Self::Autocomplete,
            b"background" => Self::Background,
            b"charset" => Self::Charset,
            b"content" => Self::Content,
            b"data" => Self::Data,
            b"hidden" => Self::Hidden,
            b"href" => Self::Href,
            b"hreflang" => Self::Hreflang,
            b"http-equiv" => Self::HttpEquiv,
            b"id" => Self::Id,
            b"imagesrcset" => Self::Imagesrcset,
            b"lang" => Self::Lang,
            b"name" => Self::Name,
            b"open" => Self::Open,
            b"poster" => Self::Poster,
            b"property" => Self::Property,
            b"rel" => Self::Rel,
            b"role" => Self::Role,
            b"src" => Self::Src,
            b"srcdoc" => Self::Srcdoc,
            b"srcset" => Self::Srcset,
            b"style" => Self::Style,
            b"tabindex" => Self::Tabindex,
            b"title" => Self::Title,
            b"type" => Self::Type,
            b"xlink:href" => Self::XlinkHref,
            _ => return None,
        })
    }
}

/// Whether `word` is one of `words`, in any case.
pub(super) fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|one| one.eq_ignore_ascii_case(word))
}
