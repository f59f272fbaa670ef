/// Schemes that podcast players and feed readers put in place of, or in front of, `https`.
pub(super) const SUBSCRIBE_SCHEMES: [&str; 6] =
    ["feed", "feeds", "rss", "itpc", "pcast", "podcast"];
/// Schemes without `//`, which would otherwise read as a host or a user name.
pub(super) const BARE_SCHEMES: [&str; 10] =
    ["http", "https", "about", "acct", "data", "file", "javascript", "mailto", "tel", "urn"];

pub(super) fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let in_scheme = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.');
    text.split_once(':').filter(|(scheme, _)| scheme.chars().all(in_scheme))
}

pub(super) fn is_one_of(scheme: &str, schemes: &[&str]) -> bool {
    schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme))
}
