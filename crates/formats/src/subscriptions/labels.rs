//! What a reader calls a feed, and the folders in which they keep it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use mannerly_policy::Note;

use crate::text::excerpt;

/// In characters.
const LONGEST_TITLE: usize = 500;
/// In characters, of the whole path. PostgreSQL could not index a much longer one.
const LONGEST_FOLDER: usize = 500;
/// Of one subscription.
pub const MOST_FOLDERS: usize = 100;

/// A folder's path, such as `Tech/Rust`. Within one name a slash is written `\/`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Folder(Arc<str>);

/// A title as it is kept: on one line. A blank one is none.
pub fn checked_title(text: &str) -> Result<Option<String>, Note> {
    let title = on_one_line(text);
    if title.chars().count() > LONGEST_TITLE {
        let message =
            format!("the title {:?} is past {LONGEST_TITLE} characters; shorten it", excerpt(text));
        return Err(Note::new("bad_title", message));
    }
    Ok((!title.is_empty()).then_some(title))
}

pub fn too_many_folders() -> Note {
    let message = format!("a subscription can be in {MOST_FOLDERS} folders; put it in fewer");
    Note::new("too_many_folders", message)
}

impl Folder {
    /// From the outermost name to the innermost. Blank names are passed over.
    pub(super) fn of_names(names: &[impl AsRef<str>]) -> Result<Option<Self>, Note> {
        let names = names.iter().map(|name| on_one_line(name.as_ref()));
        let path = names.filter(|name| !name.is_empty()).map(|name| escaped(&name)).join("/");
        if path.chars().count() > LONGEST_FOLDER {
            let message = format!(
                "the folder {:?} is past {LONGEST_FOLDER} characters, with the folders around it; \
                 shorten their names",
                excerpt(&path)
            );
            return Err(Note::new("bad_folder", message));
        }
        Ok((!path.is_empty()).then(|| Self(path.into())))
    }

    /// `None` if the path has no name in it.
    pub(super) fn of_path(path: &str) -> Result<Option<Self>, Note> {
        Self::of_names(&names_in(path))
    }

    /// From the outermost to the innermost.
    pub fn names(&self) -> Vec<String> {
        names_in(&self.0)
    }

    /// The folders within this one, at any depth, lie between these two, byte by byte.
    pub fn beneath(&self) -> (String, String) {
        // `0` is the character after `/`.
        (format!("{self}/"), format!("{self}0"))
    }
}

impl FromStr for Folder {
    type Err = Note;

    fn from_str(path: &str) -> Result<Self, Note> {
        Self::of_path(path)?.ok_or_else(|| {
            Note::new("bad_folder", "a folder needs a name, such as News or Tech/Rust")
        })
    }
}

impl AsRef<str> for Folder {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Other white space stays as it was typed, such as the wide space of Japanese.
fn on_one_line(text: &str) -> String {
    // XML has no way to write these, so they would not survive an export.
    let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let lines = text.split(['\t', '\n', '\r']).map(|line| line.replace(is_unwritable, ""));
    let lines = lines.map(|line| line.trim().to_owned());
    lines.filter(|line| !line.is_empty()).join(" ")
}

/// A backslash is doubled only where it could be read as an escape.
fn escaped(name: &str) -> String {
    let mut escaped = String::new();
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        let looks_like_escape = letter == '\\' && matches!(letters.peek(), None | Some('/' | '\\'));
        if letter == '/' || looks_like_escape {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

fn names_in(path: &str) -> Vec<String> {
    let (mut names, mut name) = (Vec::new(), String::new());
    let mut letters = path.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '/' => names.push(std::mem::take(&mut name)),
            '\\' => name.push(letters.next_if(|next| matches!(next, '/' | '\\')).unwrap_or('\\')),
            _ => name.push(letter),
        }
    }
    names.push(name);
    names
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_typed_path_loses_its_stray_slashes_and_spaces() {
        for typed in ["Tech/Rust", "/Tech//Rust/", " Tech / Rust\r\n", "Te\u{1b}ch/Rust"] {
            assert_eq!(typed.parse::<Folder>().unwrap().as_ref(), "Tech/Rust");
        }
        assert_eq!(r"C:\Temp/AC\/DC".parse::<Folder>().unwrap().names(), [r"C:\Temp", "AC/DC"]);
        assert_eq!(" / ".parse::<Folder>().unwrap_err().code, "bad_folder");
    }

    #[test]
    fn the_limits_count_characters() {
        assert!(checked_title(&"語".repeat(LONGEST_TITLE)).is_ok());
        assert!(checked_title(&"a".repeat(LONGEST_TITLE + 1)).is_err());
        assert!("語".repeat(LONGEST_FOLDER).parse::<Folder>().is_ok());
        assert!("a/".repeat(LONGEST_FOLDER).parse::<Folder>().is_err());
    }

    #[test]
    fn a_title_is_one_line_or_none() {
        assert_eq!(checked_title(" 朝\u{3000}a\r\n  b\0 "), Ok(Some("朝\u{3000}a b".to_owned())));
        assert_eq!(checked_title(" \n"), Ok(None));
    }

    proptest! {
        #[test]
        fn names_survive_their_path_and_only_those_within_lie_beneath(
            names in prop::collection::vec(r"[a0/\\]{1,3}", 1..3),
            others in prop::collection::vec(r"[a0/\\]{1,3}", 1..4),
        ) {
            let [folder, other] = [&names, &others].map(|n| Folder::of_names(n).unwrap().unwrap());
            prop_assert_eq!(&folder.names(), &names);
            prop_assert_eq!(&folder.as_ref().parse::<Folder>().unwrap(), &folder);
            let (low, high) = folder.beneath();
            let is_within = others.len() > names.len() && others.starts_with(&names);
            prop_assert_eq!((low..high).contains(&other.to_string()), is_within);
        }
    }
}
