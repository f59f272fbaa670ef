//! What a page may say in a header as well as in a `<meta>`.

use super::names::is_among;

/// The URL of `5; url='/next'`.
// https://html.spec.whatwg.org/multipage/semantics.html#shared-declarative-refresh-steps
pub(super) fn refresh_target(content: &str) -> Option<&str> {
    let is_separator = |c: char| c.is_ascii_whitespace() || c == ';' || c == ',';
    let rest = content.trim_ascii().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = rest.strip_prefix(is_separator)?.trim_start_matches(is_separator);
    let target = match rest.split_once('=') {
        Some((name, target)) if name.trim().eq_ignore_ascii_case("url") => target.trim_start(),
        _ => rest,
    };
    let target = match target.chars().next()? {
        quote @ ('"' | '\'') => target[1..].split(quote).next()?,
        _ => target,
    };
    Some(target.trim())
}

/// Whether rules for robots keep the page out of every search engine.
pub(super) fn says_noindex(rules: &str) -> bool {
    const WITH_VALUE: [&str; 4] =
        ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];
    for rule in rules.split([',', ';']) {
        match rule.split_once(':') {
            Some((name, _)) if is_among(name.trim(), &WITH_VALUE) => {}
            // As in `somebot: noindex`, the rest is for one robot alone.
            Some((name, _)) if !name.trim().contains(' ') => return false,
            _ if rule.split_whitespace().any(|word| is_among(word, &["noindex", "none"])) => {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// Whether a Content Security Policy has browsers ask for `http` URLs by `https`.
pub(super) fn upgrades_requests(policy: &str) -> bool {
    let mut directives = policy.split([';', ',']);
    directives.any(|directive| directive.trim().eq_ignore_ascii_case("upgrade-insecure-requests"))
}
