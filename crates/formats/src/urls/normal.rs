use std::borrow::Cow;

use mannerly_policy::crawl::parameters;
use url::Url;

use super::without_credentials;

/// The one form by which a crawl knows a URL (RFC 3986, section 6.2.2), without its
/// credentials, its fragment, and the `ignored` parameters of its query and its path.
///
/// Names are compared without case, and one that ends in `*` is a prefix.
pub fn normalise(url: Url, ignored: &[String]) -> Url {
    let mut url = without_credentials(url);
    url.set_fragment(None);
    if url.as_str().contains('%') {
        let path = normal_escapes(url.path());
        let query = url.query().map(normal_escapes);
        url.set_path(&path);
        url.set_query(query.as_deref());
    }
    if parameters(&url).any(|(name, _)| is_ignored(name, ignored)) {
        let segments = url.path().split('/').map(|segment| match segment.split_once(';') {
            Some((name, rest)) => match kept(rest, ignored).as_str() {
                "" => Cow::from(name),
                rest => format!("{name};{rest}").into(),
            },
            None => segment.into(),
        });
        let path = segments.collect::<Vec<_>>().join("/");
        let query = url.query().map(|query| kept(query, ignored));
        url.set_path(&path);
        url.set_query(query.as_deref().filter(|query| !query.is_empty()));
    }
    url
}

const SEPARATORS: [char; 2] = ['&', ';'];

fn is_ignored(name: &str, ignored: &[String]) -> bool {
    ignored.iter().any(|pattern| {
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        match pattern.strip_suffix('*') {
            Some(prefix) => {
                name.get(..prefix.len()).is_some_and(|n| n.eq_ignore_ascii_case(prefix))
            }
            None => name.eq_ignore_ascii_case(pattern),
        }
    })
}

fn kept(pairs: &str, ignored: &[String]) -> String {
    let mut kept: String = pairs
        .split_inclusive(SEPARATORS)
        .filter(|pair| !is_ignored(pair.split(['=', '&', ';']).next().unwrap_or(pair), ignored))
        .collect();
    kept.truncate(kept.trim_end_matches(SEPARATORS).len());
    kept
}

/// Escapes in upper case, and none for a character that needs none. Their bytes stay as they are.
pub(crate) fn normal_escapes(text: &str) -> String {
    let mut parts = text.split('%');
    let mut normal = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
        let Some(byte) = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) else {
            normal.extend(["%", part]);
            continue;
        };
        let unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        // After a stray `%`, a decoded digit could complete an escape that was never written.
        let completes =
            byte.is_ascii_hexdigit() && matches!(normal.as_bytes(), [.., b'%'] | [.., b'%', _]);
        if unreserved && !completes {
            normal.push(byte.into());
        } else {
            normal.push('%');
            normal.extend(part[..2].chars().map(|digit| digit.to_ascii_uppercase()));
        }
        normal.push_str(&part[2..]);
    }
    normal
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn normal(text: &str) -> String {
        normalise(text.parse().unwrap(), &["jsessionid".into(), "utm_*".into()]).into()
    }

    #[test]
    fn forms_of_one_url_become_one() {
        for (text, expected) in [
            ("HTTP://user:pw@Example.org:80/a/./b/../c#top", "http://example.org/a/c"),
            ("http://e.org/caf%e9?q=%fc", "http://e.org/caf%E9?q=%FC"),
            ("http://e.org/%7euser/a%2fb/é", "http://e.org/~user/a%2Fb/%C3%A9"),
            ("http://e.org/100%/%%34%31/%4%31", "http://e.org/100%/%%341/%4%31"),
        ] {
            assert_eq!(normal(text), expected);
        }
    }

    #[test]
    fn ignored_parameters_go_wherever_they_stand() {
        for (text, expected) in [
            ("http://e.org/p;JSESSIONID=1", "http://e.org/p"),
            ("http://e.org/a;v=2;jsessionid=1/b?x=1", "http://e.org/a;v=2/b?x=1"),
            ("http://e.org/?utm_source=a&b=1&jsessionid", "http://e.org/?b=1"),
            ("http://e.org/?a=1;jsessionid=2;b=3", "http://e.org/?a=1;b=3"),
            ("http://e.org/?utm_medium=a", "http://e.org/"),
            ("http://e.org/jsessionid?a=jsessionid", "http://e.org/jsessionid?a=jsessionid"),
        ] {
            assert_eq!(normal(text), expected);
        }
    }

    #[test]
    fn a_stray_percent_sign_does_not_keep_later_escapes() {
        assert_eq!(normal("http://e.org/100%/%7euser"), "http://e.org/100%/~user");
        assert_eq!(normal("http://e.org/?utm_x=5%&a=%2e%41"), "http://e.org/?a=.A");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_normal_url_stays_as_it_is(rest in "(%|2e|41|e9|/|\\.|;|\\?|&|=|a|é|utm_x){0,12}") {
            let once = normal(&format!("http://e.org/{rest}"));
            prop_assert_eq!(normal(&once), once);
        }
    }
}
