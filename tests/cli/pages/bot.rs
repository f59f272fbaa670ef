use serde_json::json;

use super::visit;
use crate::service::Service;
use crate::support::Mannerly;

const DIRECTORY: &str = "/.well-known/http-message-signatures-directory";

#[test]
fn publishers_are_told_what_the_configuration_says() {
    let mannerly = Mannerly::with_config(
        "[bot]\nname = 'Courier'\noperator = 'Ink & <Paper>'\nemail = 'fetch@example.org'\n\
         addresses = ['203.0.113.7', '2001:db8::7']\nsigning_keys = ['key.pem']\n\
         [schedule]\ntiers = [{posts = 1, interval = '9h'}, {posts = 50, interval = '5h'}]",
    );
    let key = mannerly.json(&["keys", "generate", "key.pem"]);
    let service = Service::start(&mannerly);

    let page = visit(&service, "/bot").is(200).body;
    for said in [
        "Courier/1.0 (42 subscribers; feed-id=7)",
        "Ink &#38; &#60;Paper&#62;",
        "mailto:fetch@example.org",
        "50 or more</th><td>30 minutes to 5 hours",
        "1 to 49</th><td>9 hours",
        "ip.src in {203.0.113.7 2001:db8::7}",
    ] {
        assert!(page.contains(said), "{said} is not in {page}");
    }
    assert_eq!(visit(&service, "/bot/ips.txt").body, "203.0.113.7\n2001:db8::7\n");
    assert_eq!(
        visit(&service, "/bot/ips.json").json()["prefixes"],
        json!([{"ipv4Prefix": "203.0.113.7/32"}, {"ipv6Prefix": "2001:db8::7/128"}])
    );
    let directory = visit(&service, DIRECTORY).is(200);
    assert_eq!(directory.json()["keys"][0]["kid"], key["key_id"]);
    let media_type = "application/http-message-signatures-directory+json";
    assert_eq!(directory.header("content-type"), Some(media_type));
    assert!(directory.header("signature").is_some());
}

#[test]
fn a_page_at_any_depth_stays_below_a_proxys_path() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    for (path, style) in [("/bot", "./"), ("/bot/", "../"), ("/bot/a/b", "../../")] {
        let page = visit(&service, path).body;
        assert!(page.contains(&format!(r#"href="{style}assets/style.css""#)), "{page}");
    }
}

#[test]
fn without_a_key_there_is_no_directory() {
    let mannerly = Mannerly::new();
    visit(&Service::start(&mannerly), DIRECTORY).refuses(404, "does not sign");
}
