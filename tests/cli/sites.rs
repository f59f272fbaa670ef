use serde_json::json;

use crate::support::Mannerly;

#[test]
fn settings_are_kept_changed_one_by_one_and_cleared() {
    let mannerly = Mannerly::with_config("[sites.'example.com']\nconnections = 2");
    let listed = || {
        let sites = mannerly.json(&["sites", "list"]);
        json!([sites[0]["site"], sites[0]["max_connections"], sites[0]["max_rate"]])
    };
    assert_eq!(listed(), json!(["example.com", 2, null]));

    mannerly.json(&["sites", "set", "https://www.example.com/a", "--connections", "3"]);
    mannerly.json(&["sites", "set", "example.com", "--max-rate", "30/min"]);
    assert_eq!(listed(), json!(["example.com", 3, 0.5]));

    mannerly.json(&["sites", "set", "example.com", "--clear", "connections"]);
    assert_eq!(listed(), json!(["example.com", 2, 0.5]));
}

#[test]
fn a_setting_that_would_stop_all_requests_is_refused() {
    let mannerly = Mannerly::new();
    mannerly.run(&["sites", "set", "example.com", "--connections", "0"]).exits(2);
    mannerly.run(&["sites", "set", "example.com", "--max-rate", "0"]).exits(2);
    let configured = Mannerly::with_config("[sites.'example.com']\nconnections = 0");
    configured.run(&["sites", "list"]).fails(2, "line 2");
}

#[test]
fn a_platforms_suffix_gathers_its_subdomains_and_a_registrys_is_refused() {
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", "ann.github.io/feed", "bob.github.io/feed"]);
    let listed = || {
        let sites = mannerly.json(&["sites", "list"]);
        json!(Vec::from_iter(sites.as_array().unwrap().iter().map(|site| &site["site"])))
    };
    assert_eq!(mannerly.json(&["sites", "set", "github.io", "--connections", "2"])["due"], 2);
    assert_eq!(listed(), json!(["github.io"]));
    mannerly.json(&["sites", "set", "github.io", "--clear", "connections"]);
    assert_eq!(listed(), json!(["ann.github.io", "bob.github.io"]));

    mannerly.run(&["sites", "set", "io", "--connections", "2"]).fails(2, "registry's suffix");
}

#[test]
fn optouts_are_added_once_listed_and_removed() {
    let mannerly = Mannerly::new();
    let added = mannerly.json(&["optout", "add", "Example.com"]);
    assert_eq!(added["domain"], "example.com");
    mannerly.json(&["optout", "add", "https://example.com/feed"]);
    assert_eq!(mannerly.json(&["optout", "list"]), json!([added]));

    mannerly.json(&["optout", "remove", "example.com"]);
    assert_eq!(mannerly.json(&["optout", "list"]), json!([]));
    mannerly.run(&["optout", "remove", "example.com"]).fails(1, "not opted out");
    mannerly.run(&["optout", "add", "two words"]).fails(2, "not a domain");
}
