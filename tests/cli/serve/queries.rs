//! A query that the API does not understand selects nothing.

use serde_json::Value;

use super::blog::Blog;
use crate::service::Service;
use crate::support::Mannerly;

#[test]
fn every_private_route_refuses_an_unknown_an_empty_and_a_repeated_parameter() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let (document, mut known) = (service.json("/openapi.json"), 0);
    for (path, methods) in document["paths"].as_object().unwrap() {
        let methods = methods.as_object().unwrap().iter();
        for (method, operation) in methods.filter(|(_, it)| it["security"].is_array()) {
            let refuses = |query: &str, cause: &str| {
                let path = format!("{}?{query}", path.replace(['{', '}'], ""));
                let answer = service.call(&method.to_uppercase(), &path).send("");
                assert_eq!(answer.refuses(400, cause).json()["code"], "invalid_query");
            };
            refuses("typo=1", "`typo` is unknown");
            for name in query_parameters(operation) {
                refuses("typo", name);
                refuses(&format!("{name}=1&{name}=1"), &format!("`{name}` is given twice"));
                if name != "after" {
                    refuses(&format!("{name}="), &format!("`{name}` is empty"));
                    refuses(&format!("{name}=+"), &format!("`{name}` is empty"));
                }
                known += 1;
            }
        }
    }
    assert!(known > 20);
    assert!(service.items("/v1/readers?after=").is_empty(), "a refused PUT made a reader");
    service.call("HEAD", "/v1/entries?readr=x").send("").is(400);
}

fn query_parameters(operation: &Value) -> impl Iterator<Item = &str> {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    parameters.filter(|it| it["in"] == "query").map(|it| it["name"].as_str().unwrap())
}

#[test]
fn a_list_of_nothing_is_not_a_list_of_everything() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    for path in ["/v1/events?types=,", "/v1/crawls/1/pages?status=+,+"] {
        service.get(path).refuses(400, "the list is empty");
    }
}

#[test]
fn forms_and_public_routes_take_what_browsers_and_readers_add() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let feed = blog.follow(&service, "/feed");
    let (_, mirror) = feed["mirror_url"].as_str().unwrap().rsplit_once('/').unwrap();
    for path in ["/feeds", "/validator", "/healthz", &format!("/mirror/{mirror}")] {
        service.get(&format!("{path}?q=&url=&_=1&_=2")).is(200);
    }
}
