use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An element of another namespace, or a key of JSON Feed that starts with `_`. Its text is the
/// publisher's, and is not sanitised.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Extension {
    /// The namespace's address, or the prefix if the feed does not declare it.
    #[schema(value_type = Option<String>)]
    pub namespace: Option<Arc<str>>,
    /// Without a prefix.
    pub name: String,
    pub attributes: ExtensionAttributes,
    pub text: Option<String>,
    #[schema(no_recursion)]
    pub children: Vec<Extension>,
}

/// Values by their names. Those that are links are resolved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ExtensionAttributes(pub BTreeMap<String, String>);
