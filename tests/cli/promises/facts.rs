//! Snapshots as sets of facts that programs rely on. A later release may add facts, and lose none.

use std::collections::BTreeSet;

use serde_json::Value;

pub type Facts = BTreeSet<String>;

/// A command may come to need fewer, so it has a fact for each number from its own up to this.
const MOST_ARGUMENTS: usize = 4;
const MOST_REQUIRED_FIELDS: usize = 2;

#[track_caller]
pub fn assert_kept(release: &std::path::Path, released: &Facts, today: &Facts) {
    let lost: Vec<_> = released.difference(today).collect();
    assert!(!released.is_empty());
    assert!(lost.is_empty(), "these facts of {} no longer hold: {lost:#?}", release.display());
}

/// Each command with its required arguments, and each flag with its variable, default and values.
pub fn of_help(pages: &str) -> Facts {
    let mut facts = Facts::new();
    for page in pages.split("Usage: ").skip(1) {
        let usage = page.lines().next().unwrap();
        let command = usage.split(['[', '<']).next().unwrap().trim();
        let enough = usage.matches('<').count()..=MOST_ARGUMENTS;
        facts.extend(enough.map(|count| format!("{command} needs at most {count} arguments")));

        let page = page.replace("\n      -", "\0-").replace("\n  -", "\0-");
        for entry in page.split('\0').skip(1).filter_map(|entry| entry.split("\n\n").next()) {
            let words: Vec<_> = entry.split_whitespace().collect();
            let flag = words.iter().position(|word| word.starts_with("--")).unwrap();
            let value = words.get(flag + 1).is_some_and(|word| word.starts_with('<'));
            let name = format!("{command} {}", words[..=flag].join(" "));
            facts.insert(format!("{name} takes a value: {value}"));
            for note in words.join(" ").split('[').filter_map(|rest| rest.split_once(']')) {
                let Some((kind, values)) = note.0.split_once(": ") else { continue };
                facts.extend(values.split(", ").map(|value| format!("{name} {kind}: {value}")));
            }
        }
    }
    facts
}

/// Each field, and its type unless it is null.
pub fn of_objects(objects: &Value) -> Facts {
    let mut facts = Facts::new();
    walk(objects, "", &|_| String::new(), &mut |path, value| {
        let kind = match value {
            Value::Null => None,
            Value::Bool(_) => Some("boolean"),
            Value::Number(_) => Some("number"),
            Value::String(_) => Some("string"),
            Value::Array(_) => Some("list"),
            Value::Object(_) => Some("object"),
        };
        facts.insert(path.to_owned());
        facts.extend(kind.map(|kind| format!("{path}: {kind}")));
    });
    facts
}

/// All but the prose.
pub fn of_openapi(document: &Value) -> Facts {
    let mut facts = Facts::new();
    add_openapi_facts(document, document, "", &[], &mut facts);
    facts
}

/// Adds the facts of a part of the document, as if it stood at `path`. `within` has the references
/// that led there.
fn add_openapi_facts(
    document: &Value,
    part: &Value,
    path: &str,
    within: &[&str],
    facts: &mut Facts,
) {
    let name = |item: &Value| item["name"].as_str().unwrap_or_default().to_owned();
    let mut required_by_request = None;
    walk(part, path, &name, &mut |path, value| {
        let is_prose = path.starts_with(".info")
            || [".description", ".summary", ".example"].iter().any(|end| path.ends_with(end));
        // What a request must have is no promise, and has facts of its own below.
        let is_demand =
            path.ends_with(".requestBody.required") || required_by_request.as_deref() == Some(path);
        if !is_prose && !is_demand && !value.is_object() && !value.is_array() {
            facts.insert(format!("{path} = {value}"));
        }
        // A schema is the same in place and by reference.
        if let Some(reference) = value["$ref"].as_str().filter(|name| !within.contains(name))
            && let Some(schema) = document.pointer(&reference[1..])
        {
            let within = [within, &[reference]].concat();
            add_openapi_facts(document, schema, path, &within, facts);
            // A type may widen to a choice that includes it.
            for choice in items(&schema["oneOf"]).filter(|choice| choice["$ref"].is_string()) {
                add_openapi_facts(document, choice, path, &within, facts);
            }
        }
        // What holds for a part of `allOf` holds for the whole.
        for part in items(&value["allOf"]) {
            add_openapi_facts(document, part, path, within, facts);
        }
        // An upload may name its media type in its schema.
        let bytes = &value["requestBody"]["content"]["application/octet-stream"];
        if let Some(media_type) = bytes["schema"]["contentMediaType"].as_str() {
            let path = format!("{path}.requestBody.content.{media_type}");
            add_openapi_facts(document, bytes, &path, within, facts);
        }
        if value["additionalProperties"] == false {
            required_by_request = Some(format!("{path}.required[]"));
            let required = items(&value["required"]).map(|name| name.as_str().unwrap().to_owned());
            add_enough_fields(path, required.collect(), &value["properties"], facts);
        }
        if value["operationId"].is_string() {
            let required = items(&value["parameters"]).filter(|one| one["required"] == true);
            facts.insert(format!("{path} requires {:?}", Facts::from_iter(required.map(name))));
            if value["requestBody"]["required"] != true {
                facts.insert(format!("{path} needs no body"));
            }
        }
    });
}

/// A request's body may come to require fewer fields, and never another. So each small set of
/// fields that is enough is a fact.
fn add_enough_fields(path: &str, enough: Facts, properties: &Value, facts: &mut Facts) {
    facts.insert(format!("{path} requires at most {enough:?}"));
    for field in properties.as_object().into_iter().flat_map(|fields| fields.keys()) {
        let mut more = enough.clone();
        if more.insert(field.clone()) && more.len() <= MOST_REQUIRED_FIELDS {
            add_enough_fields(path, more, properties, facts);
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Each value, but for those under a field in `changing`. Items of a list keep their places.
pub fn of_values(objects: &Value, changing: &[&str]) -> Facts {
    let mut facts = Facts::new();
    let mut pending = vec![(String::new(), objects)];
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Object(fields) => pending.extend(
                (fields.iter().filter(|(name, _)| !changing.contains(&name.as_str())))
                    .map(|(name, field)| (format!("{path}.{name}"), field)),
            ),
            Value::Array(items) => pending
                .extend(items.iter().enumerate().map(|(at, item)| (format!("{path}[{at}]"), item))),
            _ => _ = facts.insert(format!("{path} = {value}")),
        }
    }
    facts
}

/// Visits every value with its path, in which `label` stands for the place of a list's item.
fn walk(
    value: &Value,
    path: &str,
    label: &impl Fn(&Value) -> String,
    visit: &mut impl FnMut(&str, &Value),
) {
    visit(path, value);
    for (name, field) in value.as_object().into_iter().flatten() {
        walk(field, &format!("{path}.{name}"), label, visit);
    }
    for item in value.as_array().into_iter().flatten() {
        walk(item, &format!("{path}[{}]", label(item)), label, visit);
    }
}

#[test]
fn an_addition_keeps_every_fact_and_a_break_loses_one() {
    let help = "Usage: m crawl [OPTIONS] <URL>\n\n      --depth <N>  How deep [default: 1]\n";
    let keeps = |old, new| of_help(help).is_subset(&of_help(&help.replace(old, new)));
    assert!(keeps("How deep", "The depth") && keeps("1]\n", "1]\n      --wide  More\n"));
    assert!(keeps("<URL>", "[URL]"));
    assert!(!keeps("--depth", "--deep") && !keeps(": 1", ": 2") && !keeps("<URL>", "<URL> <TO>"));

    let body = r#"{"additionalProperties": false, "required": ["url"], "description": "A",
        "properties": {"url": {}, "to": {}}}"#;
    let facts = |text: &str| of_openapi(&text.parse().unwrap());
    let keeps = |old, new| facts(body).is_subset(&facts(&body.replace(old, new)));
    assert!(keeps(r#""A""#, r#""B""#) && keeps(r#"["url"]"#, "[]"));
    assert!(!keeps(r#"["url"]"#, r#"["url", "to"]"#) && !keeps(r#"["url"]"#, r#"["to"]"#));

    let route = |required| {
        facts(&format!(r#"{{"operationId": "a", "requestBody": {{"required": {required}}}}}"#))
    };
    assert!(route(true).is_subset(&route(false)) && !route(false).is_subset(&route(true)));

    let answer = facts(r#"{"field": {"required": ["id"]}}"#);
    let by_reference =
        r##"{"field": {"$ref": "#/A"}, "A": {"required": ["id"], "a": {"$ref": "#/A"}}}"##;
    assert!(answer.is_subset(&facts(by_reference)));
    assert!(!answer.is_subset(&facts(&by_reference.replace(r#""id""#, ""))));

    assert!(answer.is_subset(&facts(r#"{"field": {"allOf": [{}, {"required": ["id"]}]}}"#)));
    assert!(!answer.is_subset(&facts(r#"{"field": {"oneOf": [{}, {"required": ["id"]}]}}"#)));

    let upload = facts(r#"{"requestBody": {"content": {"a/b": {"schema": {"type": "string"}}}}}"#);
    let as_bytes = r#"{"requestBody": {"content": {"application/octet-stream":
        {"schema": {"type": "string", "contentMediaType": "a/b"}}}}}"#;
    assert!(upload.is_subset(&facts(as_bytes)));
    assert!(!upload.is_subset(&facts(&as_bytes.replace("a/b", "a/c"))));

    let body = r##"{"field": {"$ref": "#/A"}, "AorB": {"oneOf": [{"$ref": "#/A"}, {}]}}"##;
    let keeps = |new| facts(body).is_subset(&facts(&body.replacen("#/A", new, 1)));
    assert!(keeps("#/AorB") && !keeps("#/B"));

    let facts = |text: &str| of_objects(&text.parse().unwrap());
    assert!(facts(r#"{"a": null}"#).is_subset(&facts(r#"{"a": 1, "b": 2}"#)));
    assert!(!facts(r#"{"a": 1}"#).is_subset(&facts(r#"{"a": "1"}"#)));
}
