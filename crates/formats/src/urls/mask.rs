use std::ops::Range;

use memchr::memmem;
use url::{Position, Url};

/// The URL without its user name and password.
pub fn without_credentials(mut url: Url) -> Url {
    if has_login(&url) {
        // Only URLs that cannot have credentials refuse these.
        let _ = url.set_password(None);
        let _ = url.set_username("");
    }
    url
}

/// What is shown in place of a password.
pub const HIDDEN: &str = "***";

/// A user name without a password is a token, and is hidden like one.
pub fn with_login_hidden(mut url: Url) -> Url {
    // Only URLs that cannot have credentials refuse these.
    if url.password().is_some() {
        let _ = url.set_password(Some(HIDDEN));
    } else if !url.username().is_empty() {
        let _ = url.set_username(HIDDEN);
    }
    url
}

pub fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

pub fn have_same_login(one: &Url, other: &Url) -> bool {
    one.username() == other.username() && one.password() == other.password()
}

pub fn are_same_but_for_login(one: &Url, other: &Url) -> bool {
    one.scheme() == other.scheme() && one[Position::BeforeHost..] == other[Position::BeforeHost..]
}

/// Whether credentials that were given for `from` may go to `to`: within one origin, or from
/// `http` to `https` on one host.
pub fn may_forward_credentials(from: &Url, to: &Url) -> bool {
    let is_upgrade = from.scheme() == "http" && to.scheme() == "https" && from.host() == to.host();
    is_upgrade || from.origin() == to.origin()
}

/// `link` with the login of `page`, if it has none and the login may go there.
pub fn with_login_of(page: &Url, mut link: Url) -> Url {
    if may_forward_credentials(page, &link) && !has_login(&link) {
        let _ = link.set_username(page.username());
        let _ = link.set_password(page.password());
    }
    link
}

/// For messages and public pages: no credentials, no fragment, and `***` for each value in the query.
pub fn masked(url: &Url) -> String {
    let mut text = without_credentials(url.clone())[..Position::AfterPath].to_owned();
    for (index, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
        text.push(if index == 0 { '?' } else { '&' });
        // A part without a name may be a token by itself.
        if let Some((name, _)) = pair.split_once('=').filter(|(_, value)| is_value(value)) {
            text.push_str(name);
            text.push('=');
        }
        text.push_str("***");
    }
    text
}

/// After a bare base64 token, `=` is padding.
fn is_value(text: &str) -> bool {
    text.bytes().any(|byte| byte != b'=')
}

/// Text with URLs in it, such as a Location or Link header, without their `user:password@`.
pub fn without_logins(text: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    for login in logins(&text).into_iter().rev() {
        text.drain(login);
    }
    text
}

/// Where each `user:password@` is.
pub(crate) fn logins(text: &[u8]) -> Vec<Range<usize>> {
    let mut logins = Vec::new();
    for slashes in memmem::find_iter(text, b"//") {
        // Within a path, two slashes start no authority.
        if slashes > 0 && !b":<=\"' ".contains(&text[slashes - 1]) {
            continue;
        }
        let start = slashes + 2;
        let authority = text[start..].split(|byte| b"/\\?#<>\" ".contains(byte)).next();
        if let Some(at) = memchr::memrchr(b'@', authority.unwrap_or_default()) {
            logins.push(start..start + at + 1);
        }
    }
    logins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_credentials_and_every_query_value() {
        for (url, shown) in [
            ("https://user:secret@example.org/f.xml#secret", "https://example.org/f.xml"),
            ("https://example.org/f?key=secret&n=5", "https://example.org/f?key=***&n=***"),
            ("https://example.org/f?secret&c2VjcmV0==", "https://example.org/f?***&***"),
        ] {
            assert_eq!(masked(&url.parse().unwrap()), shown);
        }
    }
}
