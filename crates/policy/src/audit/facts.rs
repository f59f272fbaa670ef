//! What an audit keeps of a response, to judge it once the whole site is known.

use serde::{Deserialize, Serialize};

/// What a page's markup says of the page. Databases depend on the order of the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageTraits {
    /// <https://www.w3.org/WAI/standards-guidelines/act/rules/2779a5/>
    pub lacks_title: bool,
    /// <https://www.w3.org/WAI/standards-guidelines/act/rules/b5c3f8/>
    pub lacks_lang: bool,
    /// It asks search engines to leave it out.
    pub is_noindex: bool,
    pub has_scripts: bool,
    /// It has next to nothing to read or follow until its scripts have run.
    pub is_script_shell: bool,
    /// It asks for a password, and has little else.
    pub is_sign_in_form: bool,
    /// Its title or heading is that of an error page.
    pub says_not_found: bool,
    /// A refresh takes the browser on to another page.
    pub moves_on: bool,
}
