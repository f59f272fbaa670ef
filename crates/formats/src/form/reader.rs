//! Finds a page's forms, each with its controls.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use http::HeaderMap;
use mannerly_policy::audit::{is_sign_out_text, is_sign_out_url};
use url::Url;

use super::model::{Control, ControlKind, Form, Target};
use crate::base::resolve_base;
use crate::{Base, headers, text};

pub struct PageForms {
    pub forms: Vec<Form>,
    /// A link or a button offers to sign out, as pages do only for those who are signed in.
    pub offers_sign_out: bool,
    pub(super) url: Url,
    pub(super) base: Base,
    pub(super) encoding: &'static Encoding,
}

impl PageForms {
    /// Reads the response that came from `url`.
    pub fn read(body: &[u8], headers: &HeaderMap, url: &Url) -> Self {
        let html = text::decode_html(body, headers::content_type_text(headers));
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let mut reader = FormReader::default();
        for token in Tokenizer::new_with_emitter(&*html.text, emitter).flatten() {
            reader.token(token, url);
        }
        Self {
            offers_sign_out: reader.offers_sign_out,
            url: url.clone(),
            base: Base::in_encoding(resolve_base(reader.base.as_deref(), url), html.encoding),
            encoding: Encoding::for_label(html.encoding.as_bytes()).unwrap_or(UTF_8),
            forms: reader.into_forms(),
        }
    }
}

#[derive(Default)]
struct FormReader {
    forms: Vec<Form>,
    controls: Vec<(Owner, Control)>,
    base: Option<String>,
    offers_sign_out: bool,
    in_form: bool,
    open_templates: usize,
    /// Counted from the outermost one that is disabled.
    open_disabled_fieldsets: usize,
    /// The last of `controls`, while its content is read.
    open_control: Option<OpenControl>,
}

enum Owner {
    Enclosing(usize),
    /// By the `form` attribute, which may name a form further down.
    Named(String),
}

enum OpenControl {
    Textarea,
    Select { is_multiple: bool, takes_text: bool },
}

impl FormReader {
    fn token(&mut self, token: Token, url: &Url) {
        match token {
            Token::StartTag(tag) if *tag.name == b"template" => self.open_templates += 1,
            Token::EndTag(tag) if *tag.name == b"template" => {
                self.open_templates = self.open_templates.saturating_sub(1);
            }
            _ if self.open_templates > 0 => {}
            Token::StartTag(tag) => self.start_tag(&tag, url),
            Token::EndTag(tag) => self.end_tag(&tag.name),
            Token::String(text) => self.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }

    fn start_tag(&mut self, tag: &StartTag<()>, url: &Url) {
        let target = attribute(tag, "href").or_else(|| attribute(tag, "action"));
        let target = target.and_then(|target| url.join(&target).ok());
        self.offers_sign_out |= target.as_ref().is_some_and(is_sign_out_url);
        match tag.name.as_slice() {
            b"base" if self.base.is_none() => self.base = attribute(tag, "href"),
            // A browser ignores a form within a form.
            b"form" if !self.in_form => {
                self.in_form = true;
                self.forms.push(Form {
                    id: attribute(tag, "id"),
                    target: target_of(tag, ""),
                    accept_charset: attribute(tag, "accept-charset"),
                    controls: Vec::new(),
                });
            }
            b"fieldset" if self.open_disabled_fieldsets > 0 || has(tag, "disabled") => {
                self.open_disabled_fieldsets += 1;
            }
            b"input" => self.input(tag),
            b"button" if !matches!(type_of(tag).as_str(), "button" | "reset") => {
                let kind = ControlKind::Submit(Box::new(target_of(tag, "form")));
                self.add(tag, kind, vec![attribute(tag, "value").unwrap_or_default()], None);
            }
            b"textarea" => {
                self.add(tag, ControlKind::Other, vec![String::new()], Some(OpenControl::Textarea));
            }
            b"select" => {
                let is_multiple = has(tag, "multiple");
                let select = OpenControl::Select { is_multiple, takes_text: false };
                self.add(tag, ControlKind::Other, Vec::new(), Some(select));
            }
            b"option" => self.option(tag),
            _ => {}
        }
    }

    fn input(&mut self, tag: &StartTag<()>) {
        let given = attribute(tag, "value");
        let value = Some(given.clone().unwrap_or_default());
        let (kind, value) = match type_of(tag).as_str() {
            "button" | "reset" => return,
            "hidden" => (ControlKind::Hidden, value),
            "password" => (ControlKind::Password, value),
            "submit" => {
                let label = given.unwrap_or_else(|| "Submit".into());
                (ControlKind::Submit(Box::new(target_of(tag, "form"))), Some(label))
            }
            "image" => (ControlKind::Image(Box::new(target_of(tag, "form"))), None),
            "checkbox" | "radio" if has(tag, "checked") => {
                (ControlKind::Other, Some(given.unwrap_or_else(|| "on".into())))
            }
            "checkbox" | "radio" | "file" => (ControlKind::Other, None),
            _ => (ControlKind::Other, value),
        };
        self.add(tag, kind, Vec::from_iter(value), None);
    }

    fn option(&mut self, tag: &StartTag<()>) {
        let (Some(OpenControl::Select { is_multiple, takes_text }), Some((_, select))) =
            (&mut self.open_control, self.controls.last_mut())
        else {
            return;
        };
        let is_first = !*is_multiple && select.values.is_empty();
        let is_chosen = !has(tag, "disabled") && (has(tag, "selected") || is_first);
        *takes_text = is_chosen && !has(tag, "value");
        if is_chosen {
            if !*is_multiple {
                select.values.clear();
            }
            select.values.push(attribute(tag, "value").unwrap_or_default());
        }
    }

    fn add(
        &mut self,
        tag: &StartTag<()>,
        kind: ControlKind,
        values: Vec<String>,
        content: Option<OpenControl>,
    ) {
        self.open_control = None;
        if has(tag, "disabled") || self.open_disabled_fieldsets > 0 {
            return;
        }
        let owner = match attribute(tag, "form") {
            Some(id) => Owner::Named(id),
            None if self.in_form => Owner::Enclosing(self.forms.len() - 1),
            None => return,
        };
        let name = attribute(tag, "name").unwrap_or_default();
        self.controls.push((owner, Control { name, kind, values }));
        self.open_control = content;
    }

    fn end_tag(&mut self, name: &[u8]) {
        match name {
            b"form" => self.in_form = false,
            b"fieldset" => {
                self.open_disabled_fieldsets = self.open_disabled_fieldsets.saturating_sub(1);
            }
            b"textarea" | b"select" => self.open_control = None,
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        self.offers_sign_out |= is_sign_out_text(text);
        let value = self.controls.last_mut().and_then(|(_, control)| control.values.last_mut());
        match (&self.open_control, value) {
            (Some(OpenControl::Textarea), Some(value)) => {
                value.push_str(&text.strip_prefix('\n').unwrap_or(text).replace('\n', "\r\n"));
            }
            (Some(OpenControl::Select { takes_text: true, .. }), Some(value)) => {
                value.push_str(&Vec::from_iter(text.split_ascii_whitespace()).join(" "));
            }
            _ => {}
        }
    }

    fn into_forms(self) -> Vec<Form> {
        let Self { mut forms, controls, .. } = self;
        let ids = forms.iter().enumerate().rev();
        let by_id: HashMap<_, _> =
            ids.filter_map(|(index, form)| Some((form.id.clone()?, index))).collect();
        for (owner, control) in controls {
            let index = match owner {
                Owner::Enclosing(index) => Some(index),
                Owner::Named(id) => by_id.get(&id).copied(),
            };
            if let Some(index) = index {
                forms[index].controls.push(control);
            }
        }
        forms
    }
}

/// A button's attributes are the form's, with `form` as their `prefix`.
fn target_of(tag: &StartTag<()>, prefix: &str) -> Target {
    let named = |name| attribute(tag, &format!("{prefix}{name}"));
    Target { action: named("action"), method: named("method"), enctype: named("enctype") }
}

fn type_of(tag: &StartTag<()>) -> String {
    attribute(tag, "type").unwrap_or_default().to_ascii_lowercase()
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

fn has(tag: &StartTag<()>, name: &str) -> bool {
    tag.attributes.contains_key(name.as_bytes())
}
