//! What a user can leave out of an audit, or make it fail on.

use std::str::FromStr;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString, VariantArray};
use url::Url;
use utoipa::ToSchema;

use super::{FindingCode, Severity};
use crate::crawl::{PageStatus, ScopeError, compile_pattern, matches_url};

/// A kind of check that can be skipped.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    AsRefStr,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = AuditCheck)]
pub enum Check {
    Assets,
    /// Every URL on a host beyond the scope, an asset's too.
    Outside,
    Fragments,
}

impl Check {
    pub const ALL: &[Self] = Self::VARIANTS;
}

/// A page's status, or a finding's severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a page's status or a finding's severity")]
pub enum FailOn {
    Status(PageStatus),
    Severity(Severity),
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = plain_name(text);
        let known = name.parse().map(Self::Status).or_else(|_| name.parse().map(Self::Severity));
        known.map_err(|_| {
            let severities = Severity::ALL.iter().join(", ");
            let statuses = PageStatus::ALL.iter().join(", ");
            format!("the severities are {severities}; the statuses are {statuses}")
        })
    }
}

/// A name that was typed in any case, or with `-` for `_`, as the manual spells it.
pub fn plain_name(text: &str) -> String {
    text.trim().to_ascii_lowercase().replace('-', "_")
}

/// The findings that an audit does not give.
#[derive(Debug, Clone, Default)]
pub struct Ignored(Vec<(FindingCode, Option<Regex>)>);

#[derive(Debug, thiserror::Error)]
pub enum IgnoreError {
    #[error("--ignore knows no code {0:?}; the codes are {codes}", codes = FindingCode::ALL.iter().join(", "))]
    Code(String),
    #[error(transparent)]
    Pattern(#[from] ScopeError),
}

impl Ignored {
    /// Each is `CODE` or `CODE=REGEX`, where the code may be a list with commas.
    pub fn new(rules: &[String]) -> Result<Self, IgnoreError> {
        let mut ignored = Vec::new();
        for rule in rules {
            let (codes, pattern) = match rule.split_once('=') {
                Some((codes, pattern)) => (codes, Some(compile_pattern("ignore", pattern)?)),
                None => (rule.as_str(), None),
            };
            for name in codes.split(',') {
                let unknown = |_| IgnoreError::Code(name.trim().to_owned());
                ignored.push((plain_name(name).parse().map_err(unknown)?, pattern.clone()));
            }
        }
        Ok(Self(ignored))
    }

    /// A pattern is tried on the finding's URL, and for a missing alternative on its page too.
    pub fn covers(&self, code: FindingCode, page: &str, url: &str) -> bool {
        let mut rules = self.0.iter().filter(|(ignored, _)| *ignored == code);
        rules.any(|(_, pattern)| {
            let Some(pattern) = pattern else { return true };
            let matches = |text: &str| match Url::parse(text) {
                Ok(url) => matches_url(pattern, &url),
                Err(_) => pattern.is_match(text),
            };
            matches(url) || (code == FindingCode::MissingAlt && matches(page))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::FindingCode::*;
    use super::*;

    #[test]
    fn a_pattern_narrows_what_is_ignored_to_its_urls() {
        let rules = ["orphan, Missing-Lang".into(), "broken_link=^/old/.*=1".into()];
        let ignored = Ignored::new(&rules).unwrap();
        let (old, new) = ("https://e.org/old/a?b=1", "https://e.org/new");
        assert!(ignored.covers(MissingLang, new, new) && ignored.covers(BrokenLink, new, old));
        assert!(!ignored.covers(BrokenLink, old, new) && !ignored.covers(BrokenAsset, new, old));
    }

    #[test]
    fn a_wrong_rule_is_named() {
        let error = |rule: &str| Ignored::new(&[rule.to_owned()]).unwrap_err().to_string();
        assert!(error("broken=x").contains("no code \"broken\"; the codes are broken_link, "));
        assert!(error("orphan=(").contains("that --ignore can use"));
    }
}
