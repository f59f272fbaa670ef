use super::*;

#[test]
fn reads_what_people_type() {
    for (text, url) in [
        ("example.org", "https://example.org/"),
        ("localhost:8080/a?b=http://c", "https://localhost:8080/a?b=http://c"),
        ("127.0.0.1:81", "https://127.0.0.1:81/"),
        ("[::1]:81", "https://[::1]:81/"),
        ("rss:8080/x", "https://rss:8080/x"),
        ("//example.org/a", "https://example.org/a"),
        ("user:pw@example.org", "https://user:pw@example.org/"),
        ("\u{feff} HTTP://Example.ORG/a b#top\u{a0}\r\n", "http://example.org/a%20b"),
        ("<https://example.org/>", "https://example.org/"),
        ("feed://example.org/rss", "https://example.org/rss"),
        ("feed:http://example.org/rss", "http://example.org/rss"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ] {
        assert_eq!(parse_typed(text).unwrap().as_str(), url, "{text}");
    }
}

#[test]
fn rejects_what_cannot_be_fetched() {
    for text in ["ftp://example.org/", "mailto:user@example.org", "file:/tmp/feed.xml"] {
        assert!(matches!(parse_typed(text), Err(UrlError::Scheme(_))), "{text}");
    }
    for text in ["/tmp/feed.xml", "./feed.xml", "two words", "http://", "http//example.org"] {
        assert!(matches!(parse_typed(text), Err(UrlError::Invalid(..))), "{text}");
    }
    assert_eq!(parse_typed(" "), Err(UrlError::Empty));
}

#[test]
fn takes_8_kib_and_no_more() {
    let of_length = |length: usize| format!("{:a<length$}", "https://example.org/");
    assert!(parse_typed(&of_length(8192)).is_ok());
    assert_eq!(parse_typed(&of_length(8193)), Err(UrlError::TooLong(8193)));
}

#[test]
fn an_error_shows_no_secret() {
    let message =
        parse_typed("http://user:secret@exa mple.org/?key=secret").unwrap_err().to_string();
    assert!(message.contains("exa mple.org") && !message.contains("secret"), "{message}");
    assert!(message.contains("has a space"), "{message}");
}

fn read(text: &str) -> String {
    parse_typed(text).unwrap_or_else(|error| panic!("{text}: {error}")).into()
}

#[test]
fn separators_and_brackets_around_a_url_are_not_part_of_it() {
    for around in [
        "$,", "$;", "$ , ", "$。", "($)", "[$]", "{$}", "`$`", "«$»", "‘$’", "\"$\",", "<$>.",
        "(<$>),", "($).", "$)", "$).", "$\"", "($", "[\"$\"]", "\"$,\"",
    ] {
        let text = around.replace('$', "https://example.org/feed");
        assert_eq!(read(&text), "https://example.org/feed", "{text}");
    }
    assert_eq!(read("example.org,"), "https://example.org/");
    assert_eq!(read("'example.org/it's'"), "https://example.org/it's");
}

#[test]
fn brackets_that_pair_up_within_a_url_stay() {
    for url in ["https://example.org/Pear_(fruit)", "https://example.org/?a[]", "https://[::1]/"] {
        assert_eq!(read(url), url);
        assert_eq!(read(&format!("({url})")), url);
    }
    assert_eq!(read("[::1]"), "https://[::1]/");
}

#[test]
fn an_end_that_may_be_a_sentences_is_asked_about_and_angle_brackets_settle_it() {
    for mark in ['.', '!', ':'] {
        let url = format!("https://example.org/Inc{mark}");
        assert_eq!(parse_typed(&url), Err(UrlError::Punctuation(mark)));
        assert_eq!(read(&format!("<{url}>")), url);
    }
    assert_eq!(parse_typed("https://example.org/a-long-na…"), Err(UrlError::Punctuation('…')));
    assert_eq!(read("<https://example.org/?ids=1,>"), "https://example.org/?ids=1,");
    assert_eq!(read("https://example.org/#top."), "https://example.org/");
}

#[test]
fn a_whole_url_keeps_its_last_character() {
    for url in ["https://example.org/Inc.", "https://example.org/a,", "https://example.org/a)"] {
        for text in [format!(" {url} "), format!("<{url}>")] {
            assert_eq!(parse_typed_whole(&text).unwrap().as_str(), url);
        }
    }
}

#[test]
fn a_url_copied_from_markup_is_unescaped() {
    for and in ["&", "&amp;", "&AMP;", "&#38;", "&#038;", "&#x26;", "&amp;amp;", "&amp;#038;"] {
        let text = format!("https://example.org/f?a=1{and}copy=2");
        assert_eq!(read(&text), "https://example.org/f?a=1&copy=2", "{text}");
    }
}

#[test]
fn two_urls_are_not_taken_for_one() {
    for between in [" ", ",", ", ", ";", "\n"] {
        let text = format!("https://a.example/feed{between}http://b.example/feed");
        assert_eq!(parse_typed(&text), Err(UrlError::Several), "{text}");
    }
    let mixer = "https://example.org/mix?of=https://a.example/,https://b.example/";
    assert_eq!(read(mixer), mixer);
}

#[test]
fn an_account_is_not_taken_for_a_login() {
    for text in ["@name@social.example", "https://@name@social.example", "@name.social.example"] {
        assert_eq!(parse_typed(text), Err(UrlError::Handle), "{text}");
    }
    for text in ["name@example.org", "<first.last+tag@example.org>", "!group@social.example"] {
        assert_eq!(parse_typed(text), Err(UrlError::Email), "{text}");
    }
    assert!(matches!(parse_typed("acct:name@social.example"), Err(UrlError::Scheme(_))));
    assert_eq!(read("token@example.org/feed"), "https://token@example.org/feed");
}

#[test]
fn a_login_that_would_end_the_host_early_is_refused() {
    for login in [
        "name:12#ab",
        "token#ab",
        "name:12?ab",
        "name:12/ab",
        "name:/ab",
        "name:ab/cd/ef",
        "name:a@b#c",
        "first.last:12#ab",
        "me@mail.example:12?ab",
        "OFFICE\\name:word",
    ] {
        for scheme in ["http://", "feed://", "feed:https://", ""] {
            let text = format!("{scheme}{login}@example.org/f");
            assert_eq!(parse_typed(&text), Err(UrlError::UnescapedLogin), "{text}");
        }
    }
}

#[test]
fn an_at_sign_after_the_host_is_no_login() {
    for url in [
        "http://name:12%23ab@example.org/f",
        "https://social.example/@name.rss",
        "http://social:3000/@name.rss",
        "http://localhost:8080/name@example.org",
        "http://[::1]:8080/name@example.org",
        "http://example.org:8080/name@example.org",
        "http://bridge:1200/account/name@social.example/posts",
        "http://bridge:1200/?account=name@social.example",
        "https://name:word@example.org/f?for=name@example.org",
    ] {
        assert_eq!(read(url), url);
    }
}

#[test]
fn markup_is_no_host() {
    assert!(matches!(parse_typed("xmlUrl=\"http://example.org/\""), Err(UrlError::Invalid(..))));
}

#[test]
fn no_shape_of_password_is_quoted() {
    for text in [
        "https://name:secret",
        "name:secret/more",
        "ftp://name:12#secret@example.org/",
        "name:secret://more@exa mple.org/",
        "ftp://example.org/?key=a@secret",
        "http://name:a@secret@exa mple.org/",
    ] {
        let message = parse_typed(text).unwrap_err().to_string();
        assert!(!message.contains("secret"), "{message}");
        assert!(!quotable(text).contains("secret"), "{text}");
    }
}
