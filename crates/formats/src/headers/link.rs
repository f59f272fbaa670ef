//! The Link header (RFC 8288).

use http::HeaderMap;

use super::syntax::{parameter, split, values};

/// The targets of the links with this relation, in order. They may be relative to the response's URL.
pub fn link_targets(headers: &HeaderMap, relation: &str) -> Vec<String> {
    let mut targets = Vec::new();
    for line in values(headers, "link") {
        let found = split(&line, ',').filter_map(|link| target_if_related(link, relation));
        targets.extend(found.map(str::to_owned));
    }
    targets
}

fn target_if_related<'a>(link: &'a str, relation: &str) -> Option<&'a str> {
    let (target, parameters) = link.strip_prefix('<')?.split_once('>')?;
    // An anchor makes it a link of some other resource (section 3.2).
    if parameter(parameters, ';', &["anchor"]).is_some_and(|anchor| !anchor.is_empty()) {
        return None;
    }
    let mut relations = parameter(parameters, ';', &["rel"])?.split_ascii_whitespace();
    relations.any(|one| one.eq_ignore_ascii_case(relation)).then_some(target.trim())
}
