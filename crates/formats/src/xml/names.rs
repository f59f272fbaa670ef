//! Names of elements and attributes, which are compared without case.

pub(super) fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|one| one.eq_ignore_ascii_case(name))
}

/// The HTML elements that never have content. They turn up unescaped and unclosed in feeds.
pub(super) fn is_void(name: &str) -> bool {
    is_among(&["br", "hr", "img", "input", "meta", "wbr"], name)
}

pub(super) fn split_prefix(name: &str) -> (Option<&str>, &str) {
    name.split_once(':').map_or((None, name), |(prefix, local)| (Some(prefix), local))
}
