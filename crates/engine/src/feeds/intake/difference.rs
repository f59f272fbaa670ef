//! The fields in which two versions of a post differ for a reader. They are named as in its JSON.

use mannerly_policy::identity::{link_hash, without_query};
use mannerly_store::entries::Post;
use serde_json::{Map, Value};

/// Publishers change these at each request, or to no effect that a reader sees.
const LABELS: [&str; 3] = ["guid", "updated", "extensions"];
const LINKS: [&str; 3] = ["url", "comments_url", "original_url"];

/// Neither the spelling of a link nor a token in the URL of a file makes a difference.
pub(super) fn changed_fields(old: &Post, new: &Post) -> Vec<String> {
    let old = substance(old);
    let changed = substance(new).into_iter().filter(|(name, value)| old.get(name) != Some(value));
    changed.map(|(name, _)| name).collect()
}

/// Makes the edit from `old` to `new` in another copy of the post. A field in which the copy had
/// more to say stays as it is, since the edited post may be a mere teaser for it.
pub(super) fn follow_edit(copy: &Post, old: &Post, new: &Post) -> Post {
    let differing = changed_fields(old, copy);
    let (mut followed, mut edited) = (fields(copy), fields(new));
    for name in changed_fields(old, new) {
        let (Some(own), Some(value)) = (followed.get(&name), edited.remove(&name)) else {
            continue;
        };
        if !differing.contains(&name) || own.to_string().len() <= value.to_string().len() {
            followed.insert(name, value);
        }
    }
    let followed = serde_json::from_value(followed.into()).unwrap_or_else(|_| copy.clone());
    Post { updated: new.updated, ..followed }
}

fn fields(post: &Post) -> Map<String, Value> {
    match serde_json::to_value(post) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

fn substance(post: &Post) -> Map<String, Value> {
    let is_enclosed = |url: &str| post.enclosures.iter().any(|enclosure| enclosure.url == url);
    let mut fields = fields(post);
    fields.retain(|name, _| !LABELS.contains(&name.as_str()));
    for (name, value) in &mut fields {
        match value.as_str() {
            Some(link) if LINKS.contains(&name.as_str()) => *value = link_hash(link).0.into(),
            Some(url) if name == "image" && is_enclosed(url) => *value = without_query(url).into(),
            _ => remove_queries(value),
        }
    }
    fields
}

fn remove_queries(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_queries),
        Value::Object(fields) => {
            if let Some(Value::String(url)) = fields.get_mut("url") {
                url.truncate(without_query(url).len());
            }
            fields.values_mut().for_each(remove_queries);
        }
        _ => {}
    }
}
