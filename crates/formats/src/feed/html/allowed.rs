//! The elements and attributes that sanitising keeps.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative, UrlRelativeEvaluate};
use itertools::Itertools;

use crate::feed::links::{Base, SCHEMES};

/// Every id starts with this, so that none can take the place of one of an app's own.
pub(super) const ID_PREFIX: &str = "user-content-";

/// Beside ammonia's own.
const HTML: [&str; 9] =
    ["address", "audio", "big", "picture", "section", "source", "tfoot", "track", "video"];
/// Without `mglyph` and `malignmark`, which change how the markup within them is parsed.
const MATHML: &str = "\
    annotation math menclose merror mfenced mfrac mi mlabeledtr mmultiscripts mn mo mover \
    mpadded mphantom mprescripts mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd \
    mtext mtr munder munderover semantics";
const MATHML_ATTRIBUTES: &str = "\
    accent accentunder alttext close columnalign columnspan depth display displaystyle encoding \
    fence form largeop linethickness lspace mathvariant maxsize minsize movablelimits notation \
    open rowalign rowspan rspace scriptlevel separator separators stretchy symmetric width";

/// Whether the element is kept where it stands outside a formula.
pub(super) fn is_kept(name: &str) -> bool {
    static KEPT: LazyLock<HashSet<&str>> =
        LazyLock::new(|| Builder::default().add_tags(HTML).clone_tags());
    KEPT.contains(name)
}

pub(super) fn sanitizer() -> Builder<'static> {
    let mut builder = Builder::default();
    builder
        .url_schemes(SCHEMES.into())
        .add_tags(HTML)
        .add_tags(MATHML.split(' '))
        .add_clean_content_tags(["annotation-xml", "iframe", "noembed", "noframes", "title"])
        .add_generic_attributes(["dir", "id"])
        .add_tag_attributes("img", ["srcset", "sizes"])
        .add_tag_attributes("source", ["src", "srcset", "sizes", "type", "media"])
        .add_tag_attributes("track", ["src", "kind", "srclang", "label"])
        .add_tag_attributes("audio", ["src", "controls"])
        .add_tag_attributes("video", ["src", "controls", "poster", "width", "height"])
        .add_tag_attributes("time", ["datetime"])
        .add_tag_attributes("details", ["open"])
        .add_tag_attributes("ol", ["reversed", "type"])
        .add_tag_attributes("li", ["value"])
        .attribute_filter(filter);
    for name in ["code", "pre", "div"] {
        builder.add_tag_attributes(name, ["class"]);
    }
    for name in MATHML.split(' ') {
        builder.add_tag_attributes(name, MATHML_ATTRIBUTES.split(' '));
    }
    builder
}

fn filter<'a>(_element: &str, attribute: &str, value: &'a str) -> Option<Cow<'a, str>> {
    match attribute {
        "id" => value.starts_with(ID_PREFIX).then_some(value.into()),
        "class" => {
            let languages = value.split_ascii_whitespace().filter(|class| names_a_language(class));
            Some(Cow::from(languages.format(" ").to_string())).filter(|kept| !kept.is_empty())
        }
        "src" | "srcset" | "poster" | "cite" if is_within_post(value) => None,
        _ => Some(value.into()),
    }
}

fn names_a_language(class: &str) -> bool {
    let name = class.strip_prefix("language-").or_else(|| class.strip_prefix("lang-"));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_".contains(c)))
}

fn is_within_post(link: &str) -> bool {
    link.strip_prefix('#').is_some_and(|id| id.starts_with(ID_PREFIX))
}

/// Resolves each relative link but those that stay within the post.
pub(super) fn relative_to(base: &Base) -> UrlRelative<'static> {
    UrlRelative::Custom(Box::new(RelativeTo(base.clone())))
}

struct RelativeTo(Base);

impl UrlRelativeEvaluate<'static> for RelativeTo {
    fn evaluate<'a>(&self, link: &'a str) -> Option<Cow<'a, str>> {
        if is_within_post(link) {
            return Some(link.into());
        }
        Some(String::from(self.0.url()?.join(link).ok()?).into())
    }
}
