//! Named sets of parameters, in `pg_service.conf`.
//!
//! <https://www.postgresql.org/docs/current/libpq-pgservice.html>

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::environment::ClientEnvironment;
use super::keywords::is_keyword;
use super::syntax::Pairs;

/// It is built into libpq, so it differs: Debian's, Red Hat's, and that of a build from source.
const SYSTEM_FOLDERS: [&str; 3] =
    ["/etc/postgresql-common", "/etc/sysconfig/pgsql", "/usr/local/pgsql/etc"];

/// Looks in the user's file, and then in the system's.
pub(super) fn find(
    name: &str,
    file: Option<&str>,
    environment: &ClientEnvironment,
) -> Result<Pairs, String> {
    let own = file.map(PathBuf::from).or_else(|| environment.in_home(".pg_service.conf"));
    let folders = match environment.variables.get("PGSYSCONFDIR") {
        Some(folder) => vec![folder.as_str()],
        None => SYSTEM_FOLDERS.to_vec(),
    };
    let shared = folders.into_iter().map(|folder| Path::new(folder).join("pg_service.conf"));
    for path in own.into_iter().chain(shared) {
        let found = match fs::read_to_string(&path) {
            Ok(text) => section(&text, name),
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => Err(error.to_string()),
        };
        if let Some(pairs) = found.map_err(|cause| format!("{}: {cause}", path.display()))? {
            return Ok(pairs);
        }
    }
    Err(format!("no service file defines `{name}`"))
}

fn section(text: &str, name: &str) -> Result<Option<Pairs>, String> {
    let heading = format!("[{name}]");
    let mut lines = (1..).zip(text.lines().map(str::trim));
    if !lines.any(|(_, line)| line.starts_with(&heading)) {
        return Ok(None);
    }
    lines
        .take_while(|(_, line)| !line.starts_with('['))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| match line.split_once('=') {
            Some((keyword, value)) if is_keyword(keyword) && keyword != "service" => {
                Ok((keyword.to_owned(), value.to_owned()))
            }
            _ => Err(format!("line {number} is not KEYWORD=VALUE with a known keyword")),
        })
        .collect::<Result<_, _>>()
        .map(Some)
}
