use super::*;

fn allows(file: &str, path: &str) -> bool {
    let url = format!("https://example.org{path}").parse().unwrap();
    Robots::parse(file.as_bytes(), "Mannerly").allows(&url)
}

#[test]
fn the_groups_of_other_bots_are_not_ours() {
    let file = "User-agent: *\nDisallow: /cart\nUser-agent: SlowBot\nCrawl-delay: 60\n\
                User-agent: RudeBot\nDisallow: /\n";
    assert!(!allows(file, "/cart/1") && allows(file, "/shop"));
    assert_eq!(Robots::parse(file.as_bytes(), "Mannerly").crawl_delay, None);
    assert!(allows("User-agent: *\nCrawl-delay: 1\n\nUser-agent: RudeBot\nDisallow: /", "/shop"));
}

#[test]
fn a_group_that_names_us_replaces_the_one_for_anyone() {
    let file = |name: &str| format!("User-agent: *\nDisallow: /\n\nUser-agent: {name}\nDisallow:");
    assert!(allows(&file("mannerly/1.0"), "/a"));
    assert!(!allows(&file("Mannerly-News"), "/a"));
}

#[test]
fn the_longest_rule_wins_and_allow_wins_a_tie() {
    let file = "\u{feff}User-agent: *\r\nDisallow: /a\r\nAllow: /a/b\r\nDisallow: /c\r\nAllow: /c";
    assert!(!allows(file, "/a/x") && allows(file, "/a/b/c") && allows(file, "/c"));
}

#[test]
fn wildcards_and_their_escaped_forms() {
    let file =
        "User-agent: *\nDisallow: /*.pdf$\nDisallow: /x$\nDisallow: /star%2A\nDisallow: /é b";
    for path in ["/a.pdf.pdf", "/x", "/star*", "/%c3%a9%20b"] {
        assert!(!allows(file, path), "{path}");
    }
    for path in ["/a.pdf?page=2", "/xy", "/stars"] {
        assert!(allows(file, path), "{path}");
    }
}

#[test]
fn reads_delays_and_sitemaps() {
    let file = b"Sitemap: /a.xml\nUser-agent: *\nSitemap: https://e.org/b\nCrawl-delay: 0.5\n\
                 Crawl-delay: -1\nCrawl-delay: 1e999";
    let robots = Robots::parse(file, "Mannerly");
    assert_eq!(robots.crawl_delay, Some(Duration::from_millis(500)));
    assert_eq!(robots.sitemaps, ["/a.xml", "https://e.org/b"]);
}

#[test]
fn a_rule_that_the_size_limit_cuts_is_left_out() {
    let start = "User-agent: *\nDisallow: /early\n";
    let filler = "#".repeat(MAX_BYTES - start.len() - "\nDisallow: /".len());
    let file = format!("{start}{filler}\nDisallow: /late");
    assert!(!allows(&file, "/early") && allows(&file, "/other"));
}

mod corpus {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Case {
        robots_base64: String,
        agent: String,
        url: Url,
        allowed: bool,
    }

    #[test]
    #[ignore = "needs the corpus; run scripts/test"]
    fn agrees_with_the_public_suite_wherever_that_follows_the_rfc() {
        let cases = mannerly_testkit::corpus().join("robots/cases.jsonl");
        let cases = std::fs::read_to_string(cases).unwrap();
        let differing = (1..).zip(cases.lines()).filter(|(_, line)| {
            let case: Case = serde_json::from_str(line).unwrap();
            let file = data_encoding::BASE64.decode(case.robots_base64.as_bytes()).unwrap();
            Robots::parse(&file, &case.agent).allows(&case.url) != case.allowed
        });
        // These two follow a draft, in which two encodings of one path did not match.
        assert_eq!(differing.map(|(line, _)| line).collect::<Vec<u32>>(), [76, 77]);
    }
}
