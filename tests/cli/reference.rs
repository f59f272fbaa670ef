//! `completions` and `manual`.

use std::fs;

use crate::support::{Mannerly, Run};

#[test]
fn each_shell_learns_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Mannerly::new().run(&["completions", shell]).exits(0).stdout.contains("max-rate"));
    }
}

#[test]
fn each_command_has_a_manual_page_that_shows_no_setting_of_ours() {
    let mannerly = Mannerly::new();
    Run::of(mannerly.command(&["manual", "man1"]).env("MANNERLY_DATABASE", "hunter2")).exits(0);
    let page = fs::read_to_string(mannerly.path("man1/mannerly-crawls-diff.1")).unwrap();
    assert!(page.contains("MANNERLY_DATABASE") && !page.contains("hunter2"));
    mannerly.run(&["manual", "config.toml/man1"]).fails(1, "cannot write to config.toml");
}
