//! Fills in a form, and encodes it.

use std::collections::HashSet;

use encoding_rs::Encoding;
use url::{Url, form_urlencoded};
use uuid::Uuid;

use super::model::{Control, ControlKind, Field, Form, Target};
use super::reader::PageForms;

const URLENCODED: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

/// What a browser would send. It has no `Debug`, since it may hold a password.
pub struct Submission {
    /// `None` if the form's action is no URL.
    pub action: Option<Url>,
    pub is_post: bool,
    pub content_type: String,
    pub body: Vec<u8>,
}

impl PageForms {
    /// The form that has the most of these fields. Of equals, the first with one password field.
    pub fn best_for(&self, fields: &[Field]) -> Option<&Form> {
        self.forms.iter().rev().max_by_key(|form| {
            let known = fields.iter().filter(|field| form.has_field(&field.name)).count();
            let visible = form.controls.iter().filter(|control| {
                matches!(control.kind, ControlKind::Other | ControlKind::Password)
            });
            // A form that registers asks for more.
            (known, form.password_fields() == 1, std::cmp::Reverse(visible.count()))
        })
    }

    /// Enters `fields`, and presses the button that one of them names, else the first.
    pub fn submit(&self, form: &Form, fields: &[Field]) -> Submission {
        let button = pressed_button(form, fields);
        let chosen = |part: fn(&Target) -> &Option<String>| {
            let of_button = button.and_then(|button| part(button.button_target()?).as_deref());
            of_button.or(part(&form.target).as_deref()).unwrap_or_default().trim()
        };
        let action = match chosen(|target| &target.action) {
            "" => Some(self.url.clone()),
            action => self.base.join(action).ok(),
        };
        let mut labels = form.accept_charset.iter().flat_map(|list| list.split([' ', ',']));
        let accepted = labels.find_map(|label| Encoding::for_label(label.as_bytes()));
        let encoding = accepted.unwrap_or(self.encoding).output_encoding();

        let entries = entries(form, fields, button);
        let is_multipart = chosen(|target| &target.enctype).eq_ignore_ascii_case(MULTIPART);
        let (content_type, body) = if is_multipart {
            multipart(&entries, encoding)
        } else {
            (URLENCODED.to_owned(), urlencoded(&entries, encoding))
        };
        let is_post = chosen(|target| &target.method).eq_ignore_ascii_case("post");
        Submission { action, is_post, content_type, body }
    }
}

fn pressed_button<'a>(form: &'a Form, fields: &[Field]) -> Option<&'a Control> {
    let buttons = || form.controls.iter().filter(|control| control.button_target().is_some());
    let is_named = |button: &&Control| {
        fields.iter().any(|field| field.name == button.name && button.values.contains(&field.value))
    };
    buttons().find(is_named).or_else(|| buttons().next())
}

fn entries(form: &Form, fields: &[Field], button: Option<&Control>) -> Vec<Field> {
    let mut entries = Vec::new();
    let mut entered = HashSet::new();
    for control in &form.controls {
        let name = &control.name;
        let is_pressed = button.is_some_and(|button| std::ptr::eq(button, control));
        let given: Vec<_> = fields.iter().filter(|field| field.name == *name).cloned().collect();
        if !given.is_empty() {
            // They stand for all controls of that name, such as a group of radio buttons.
            if entered.insert(name) {
                entries.extend(given);
            }
        } else if is_pressed && matches!(control.kind, ControlKind::Image(_)) {
            let dot = if name.is_empty() { "" } else { "." };
            let click = |axis| Field { name: format!("{name}{dot}{axis}"), value: "0".into() };
            entries.extend(["x", "y"].map(click));
        } else if !name.is_empty() && (is_pressed || control.button_target().is_none()) {
            let entry = |value: &String| Field { name: name.clone(), value: value.clone() };
            entries.extend(control.values.iter().map(entry));
        }
    }
    entries
}

fn urlencoded(entries: &[Field], encoding: &'static Encoding) -> Vec<u8> {
    form_urlencoded::Serializer::new(String::new())
        .encoding_override(Some(&|text| encoding.encode(text).0))
        .extend_pairs(entries.iter().map(|field| (&field.name, &field.value)))
        .finish()
        .into_bytes()
}

/// Also returns the content type.
fn multipart(entries: &[Field], encoding: &'static Encoding) -> (String, Vec<u8>) {
    let boundary = Uuid::new_v4().simple();
    let mut body = String::new();
    for Field { name, value } in entries {
        let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        body += &format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
        );
    }
    body += &format!("--{boundary}--\r\n");
    (format!("{MULTIPART}; boundary={boundary}"), encoding.encode(&body).0.into_owned())
}
