use url::{Position, Url};

/// The URL without its user name and password.
pub fn without_credentials(mut url: Url) -> Url {
    if !url.username().is_empty() || url.password().is_some() {
        // Only URLs that cannot have credentials refuse these.
        let _ = url.set_password(None);
        let _ = url.set_username("");
    }
    url
}

/// `link` with the login of `page`, if it has none and leads to the origin that the login is for.
pub fn with_login_of(page: &Url, mut link: Url) -> Url {
    if link.origin() == page.origin() && link.username().is_empty() {
        let _ = (link.set_username(page.username()), link.set_password(page.password()));
    }
    link
}

/// For logs and public pages: no credentials, no fragment, and `***` for each value in the query.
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
