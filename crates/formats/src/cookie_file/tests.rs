use super::*;

/// Each as `name=value host/path`, with a dot for subdomains, and then its other attributes.
fn read(file: impl AsRef<[u8]>) -> Vec<String> {
    let line = |FileCookie { name, value, host, subdomains, path, secure, http_only, expires }| {
        let dot = if subdomains { "." } else { "" };
        let secure = if secure { " secure" } else { "" };
        let http_only = if http_only { " http-only" } else { "" };
        let expires = expires.map(|time| format!(" {time}")).unwrap_or_default();
        format!("{name}={value} {dot}{host}{path}{secure}{http_only}{expires}")
    };
    parse(file.as_ref()).unwrap().into_iter().map(line).collect()
}

const NETSCAPE: &str = "# Netscape HTTP Cookie File\n\n\
    #HttpOnly_.Example.org\tTRUE\t/\tTRUE\t1900000000\tsession\ta b==\n\
    localhost:8000\tFALSE\t/app\tFALSE\t0\tempty\t\n\
    127.0.0.1\tTRUE\t/\tfalse\t\tlasting\t1\n\
    ::1\tFALSE\t/\tFALSE\t1900000000123\tsix\t6\n";

#[test]
fn the_netscape_format_is_read_however_it_was_saved() {
    let expected = [
        "session=a b== .example.org/ secure http-only 1900000000",
        "empty= localhost/app",
        "lasting=1 127.0.0.1/",
        "six=6 [::1]/ 1900000000",
    ];
    let wide = format!("\u{feff}{NETSCAPE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [
        NETSCAPE.into(),
        format!("\u{feff}{}", NETSCAPE.replace('\n', "\r\n")).into_bytes(),
        NETSCAPE.replace('\t', " ").into_bytes(),
        NETSCAPE.replace('\t', "    ").replace('\n', " \n  ").into_bytes(),
        wide,
    ] {
        assert_eq!(read(&file), expected, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn the_json_of_extensions_and_of_playwright_is_read() {
    let extension = r#"[{"domain": "example.org", "hostOnly": false, "name": "a", "value": "1",
        "path": "/x", "secure": true, "expirationDate": 1900000000.5, "sameSite": null}]"#;
    assert_eq!(read(extension), ["a=1 .example.org/x secure 1900000000"]);
    let playwright = r#"{"origins": [], "cookies": [
        {"name": "a", "value": "1", "domain": "example.org", "path": "/", "expires": -1,
         "httpOnly": true},
        {"name": "b", "value": "2", "domain": ".example.org", "expires": 1900000000},
        {"name": "c", "value": "3\r\nX-Other: 1", "domain": "example.org"}]}"#;
    assert_eq!(read(playwright), ["a=1 example.org/ http-only", "b=2 .example.org/ 1900000000"]);
}

#[test]
fn an_error_says_where_the_fault_is() {
    for (file, error) in [
        ("# cookies\nCookie: session=secret", CookieFileError::Line(2)),
        ("example.org\tFALSE\t/\tFALSE\tsoon\ta\tsecret", CookieFileError::Line(1)),
        ("[\n{\"name\": secret}]", CookieFileError::Json(2)),
        (r#"{"session": "secret"}"#, CookieFileError::NoList),
        (r#"[{"name": "a", "value": "secret"}]"#, CookieFileError::Entry(1)),
    ] {
        assert_eq!(parse(file.as_bytes()).err(), Some(error));
    }
}
