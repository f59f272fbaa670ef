//! The Link header (RFC 8288).

use http::HeaderMap;

use super::syntax::{parameter, split, values};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// As written: it may be relative to the response's URL.
    pub target: String,
    /// In lower case.
    pub rels: Vec<String>,
}

impl Link {
    pub fn has_rel(&self, rel: &str) -> bool {
        self.rels.iter().any(|own| own == rel)
    }

    fn parse(text: &str) -> Option<Self> {
        let (target, parameters) = text.strip_prefix('<')?.split_once('>')?;
        // An anchor makes it a link of some other resource (section 3.2).
        if parameter(parameters, ';', &["anchor"]).is_some_and(|anchor| !anchor.is_empty()) {
            return None;
        }
        let rels = parameter(parameters, ';', &["rel"])?.split_ascii_whitespace();
        Some(Self {
            target: target.trim().to_owned(),
            rels: rels.map(str::to_ascii_lowercase).collect(),
        })
    }
}

/// The response's links, in order.
pub fn links(headers: &HeaderMap) -> Vec<Link> {
    let mut links = Vec::new();
    for line in values(headers, "link") {
        links.extend(split(&line, ',').filter_map(Link::parse));
    }
    links
}
