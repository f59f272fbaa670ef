//! Respells parts of the document in the way that generators of clients understand.

use serde_json::{Map, Value, json};

/// The start of the name of each [`crate::paging::Paged`]. The name of its items follows.
const LIST: &str = "List_";
const BYTES: &str = "application/octet-stream";

pub(super) fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

/// utoipa copies the schema of a generic type's items, and a generator makes a second type of that.
pub(super) fn refer_to_items(schemas: &mut Map<String, Value>) {
    for (name, list) in schemas {
        if let Some(item) = name.strip_prefix(LIST) {
            list["properties"]["items"]["items"] = reference(item);
        }
    }
}

/// Generators send JSON or bytes, and also read text. Any other body is offered to them as bytes.
pub(super) fn offer_files_as_bytes(operation: &mut Value) {
    if let Some(Value::Object(content)) = operation.pointer_mut("/requestBody/content")
        && let Some(media_type) = content.keys().find(|name| !is_json(name)).cloned()
    {
        // Its own name must go, or they warn of it. The routes take a file under either.
        content.shift_remove(&media_type);
        content.insert(BYTES.to_owned(), bytes_of(&media_type));
    }
    let Some(responses) = operation["responses"].as_object_mut() else { return };
    for response in responses.values_mut() {
        if let Some(Value::Object(content)) = response.get_mut("content")
            && !content.keys().any(|name| is_json(name) || name.starts_with("text/"))
            && let Some(media_type) = content.keys().next().cloned()
        {
            content.insert(BYTES.to_owned(), bytes_of(&media_type));
        }
    }
}

/// For a required body of several types, openapi-python-client 0.29 writes a module that cannot be
/// imported.
pub(super) fn make_choice_of_bodies_optional(operation: &mut Value) {
    if let Some(body) = operation.get_mut("requestBody")
        && body["content"].as_object().is_some_and(|types| types.len() > 1)
    {
        body["required"] = false.into();
    }
}

fn is_json(media_type: &str) -> bool {
    media_type.ends_with("json")
}

fn bytes_of(media_type: &str) -> Value {
    json!({ "schema": { "type": "string", "format": "binary", "contentMediaType": media_type } })
}
