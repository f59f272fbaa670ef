use itertools::Itertools;

/// What a person enters into a form. It has no `Debug`, since it may be a password.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub value: String,
}

#[derive(Default)]
pub struct Form {
    pub(super) id: Option<String>,
    pub(super) target: Target,
    pub(super) accept_charset: Option<String>,
    /// In the order of the page, without those that are disabled.
    pub(super) controls: Vec<Control>,
}

/// Where and how a form is sent. A submit button may override each part.
#[derive(Default)]
pub(super) struct Target {
    pub action: Option<String>,
    pub method: Option<String>,
    pub enctype: Option<String>,
}

pub(super) struct Control {
    /// Empty if it has none, and then it is not sent.
    pub name: String,
    pub kind: ControlKind,
    /// What it sends if nobody touches it; a button, if it is pressed.
    pub values: Vec<String>,
}

pub(super) enum ControlKind {
    Hidden,
    Password,
    Submit(Box<Target>),
    Image(Box<Target>),
    Other,
}

impl Control {
    pub fn button_target(&self) -> Option<&Target> {
        match &self.kind {
            ControlKind::Submit(target) | ControlKind::Image(target) => Some(target),
            _ => None,
        }
    }
}

impl Form {
    pub fn has_field(&self, name: &str) -> bool {
        self.controls.iter().any(|control| control.name == name)
    }

    pub fn has_all(&self, fields: &[Field]) -> bool {
        fields.iter().all(|field| self.has_field(&field.name))
    }

    /// Those that a person sees come first.
    pub fn field_names(&self) -> Vec<&str> {
        let named = self.controls.iter().filter(|control| !control.name.is_empty());
        let sorted = named.sorted_by_key(|control| matches!(control.kind, ControlKind::Hidden));
        sorted.map(|control| control.name.as_str()).unique().collect()
    }

    /// A form that registers, or changes a password, has more than one.
    pub fn password_fields(&self) -> usize {
        self.controls.iter().filter(|control| matches!(control.kind, ControlKind::Password)).count()
    }
}
