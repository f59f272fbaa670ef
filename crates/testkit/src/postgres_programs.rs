use std::fs;
use std::process::Command;

/// Debian keeps each version's programs off the `PATH`.
pub(crate) fn program(name: &str) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let programs = versions.map(|version| version.path().join("bin").join(name));
    Command::new(programs.filter(|path| path.exists()).max().unwrap_or_else(|| name.into()))
}
