//! The Link header (RFC 8288).

use http::HeaderMap;

use super::syntax::{parameter, split, values};

/// The targets of the links with this relation, in order. They may be relative to the response's URL.
pub fn link_targets(headers: &HeaderMap, relation: &str) -> Vec<String> {
    targets_where(headers, |parameters| has_relation(parameters, relation))
}

/// As [`link_targets`], of the links to the same page in other languages.
pub fn translation_targets(headers: &HeaderMap) -> Vec<String> {
    targets_where(headers, |parameters| {
        has_relation(parameters, "alternate") && parameter(parameters, ';', &["hreflang"]).is_some()
    })
}

/// As [`link_targets`], of the links to the same content in a media type that is wanted.
pub fn alternate_targets(headers: &HeaderMap, is_wanted: fn(&str) -> bool) -> Vec<String> {
    targets_where(headers, |parameters| {
        has_relation(parameters, "alternate")
            && parameter(parameters, ';', &["type"]).is_some_and(is_wanted)
    })
}

fn targets_where(headers: &HeaderMap, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut targets = Vec::new();
    for line in values(headers, "link") {
        for (target, parameters) in split(&line, ',').filter_map(target_and_parameters) {
            if is_wanted(parameters) {
                targets.push(target.to_owned());
            }
        }
    }
    targets
}

fn target_and_parameters(link: &str) -> Option<(&str, &str)> {
    let (target, parameters) = link.strip_prefix('<')?.split_once('>')?;
    // An anchor makes it a link of some other resource (section 3.2).
    if parameter(parameters, ';', &["anchor"]).is_some_and(|anchor| !anchor.is_empty()) {
        return None;
    }
    Some((target.trim(), parameters))
}

fn has_relation(parameters: &str, relation: &str) -> bool {
    let relations = parameter(parameters, ';', &["rel"]).unwrap_or_default();
    relations.split_ascii_whitespace().any(|one| one.eq_ignore_ascii_case(relation))
}
