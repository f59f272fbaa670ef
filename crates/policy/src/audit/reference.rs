//! A page's mention of a URL.

use serde::{Deserialize, Serialize};

/// What a page or stylesheet wants with a URL. Databases depend on the order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// `<a>`, `<area>` or a refresh.
    Link,
    /// A page within the scope, and an asset beyond it.
    Frame,
    /// What a browser loads to show the page.
    Asset,
    /// What others load to show a link to the page, such as `og:image`.
    Preview,
    Canonical,
    Hreflang,
}
