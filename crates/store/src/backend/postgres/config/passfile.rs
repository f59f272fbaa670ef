//! Passwords in `~/.pgpass`.
//!
//! <https://www.postgresql.org/docs/current/libpq-pgpass.html>

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{fs, io, mem};

/// A file, and the line to look for in it.
#[derive(Clone)]
pub(crate) struct PassfileEntry {
    pub(super) path: PathBuf,
    /// Host, port, database and user.
    pub(super) key: [String; 4],
}

impl PassfileEntry {
    /// Reads the file anew, so that a changed password needs no restart. An error says why the
    /// file is passed over.
    pub(crate) fn password(&self) -> Result<Option<String>, String> {
        match self.read() {
            Ok(text) => Ok(find(&text, &self.key)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("{} was not read: {error}", self.path.display())),
        }
    }

    fn read(&self) -> io::Result<String> {
        let file = fs::metadata(&self.path)?;
        if !file.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        if file.permissions().mode() & 0o077 != 0 {
            return Err(io::Error::other("others have access to it, which `chmod 600` ends"));
        }
        Ok(String::from_utf8_lossy(&fs::read(&self.path)?).into_owned())
    }
}

fn find(text: &str, key: &[String; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let mut fields = fields(line).into_iter();
        let is_match = |wanted: &String| {
            fields.next().is_some_and(|field| field == "*" || unescape(&field) == *wanted)
        };
        key.iter().all(is_match).then(|| fields.next())?.map(|password| unescape(&password))
    })
}

/// Splits at each colon that has no backslash to escape it.
fn fields(line: &str) -> Vec<String> {
    let mut is_escaped = false;
    let is_separator = |letter| {
        let was_escaped = mem::take(&mut is_escaped);
        is_escaped = letter == '\\' && !was_escaped;
        letter == ':' && !was_escaped
    };
    line.split(is_separator).map(str::to_owned).collect()
}

fn unescape(field: &str) -> String {
    let mut letters = field.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(if letter == '\\' { letters.next().unwrap_or(letter) } else { letter });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_matches_gives_the_password() {
        let key = ["::1", "5432", "feeds", "me"].map(str::to_owned);
        for (text, password) in [
            ("#*:*:*:*:no\n*:5433:*:*:no\n*:*:feeds:me:yes\r\n*:*:*:*:no", Some("yes")),
            (r"\:\:1:5432:*:me:a\:b\\:comment", Some(r"a:b\")),
            ("*:*:*:me\n*:*:*:*: a b ", Some(" a b ")),
            (r"\*:*:*:*:no", None),
            ("*:*:feed:*:no", None),
        ] {
            assert_eq!(find(text, &key).as_deref(), password, "{text}");
        }
    }
}
