use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use mannerly_testkit::Database;
use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_mannerly");

/// An installation of the binary: a folder, a database and a configuration of its own.
pub struct Mannerly {
    folder: TempDir,
    pub database: Database,
}

impl Mannerly {
    pub fn new() -> Self {
        Self::with_config("")
    }

    pub fn with_config(config: &str) -> Self {
        Self::on(Database::new(), config)
    }

    pub fn on(database: Database, config: &str) -> Self {
        let mannerly = Self { folder: TempDir::new().unwrap(), database };
        mannerly.write("config.toml", without_refresh_gap(config));
        mannerly
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves a file where commands find it by its bare name.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// A command that may reach loopback, unless `MANNERLY_ALLOW_NETWORK` is removed from it.
    pub fn command(&self, args: &[&str]) -> Command {
        self.prepared(Command::new(BINARY), args)
    }

    /// A command that runs after `script`, such as `ulimit -f 100`.
    pub fn command_after(&self, script: &str, args: &[&str]) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{script} && exec \"$@\""), "sh", BINARY]);
        self.prepared(shell, args)
    }

    fn prepared(&self, mut command: Command, args: &[&str]) -> Command {
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("MANNERLY_DATABASE", self.database.address())
            .env("MANNERLY_CONFIG", self.path("config.toml"))
            .env("MANNERLY_ALLOW_NETWORK", "127.0.0.0/8")
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a command with `--format json`, whatever its exit status.
    pub fn run_json(&self, args: &[&str]) -> Run {
        Run::of(self.command(args).args(["--format", "json"]))
    }

    /// The secret of a new token. `args` follow `tokens create`.
    #[track_caller]
    pub fn create_token(&self, args: &[&str]) -> String {
        self.json(&[&["tokens", "create"], args].concat())["token"].as_str().unwrap().to_owned()
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run_json(args).exits(0).json()
    }
}

/// Many tests refresh a feed again and again, and would wait a second each time.
fn without_refresh_gap(config: &str) -> String {
    if config.contains("feeds") {
        return config.to_owned();
    }
    format!("{config}\n[feeds]\nrefresh_gap = '0s'")
}

/// What a command left behind.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the status, and one line on standard error that holds `cause`.
    #[track_caller]
    pub fn fails(self, status: i32, cause: &str) -> Self {
        assert!(self.stderr.contains(cause) && self.stderr.lines().count() == 1, "{self:?}");
        self.exits(status)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
