use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::postgres_programs::program;

/// An empty database that is removed when the test ends.
pub struct Database {
    address: String,
    home: Home,
}

enum Home {
    Folder { _folder: TempDir },
    Server { url: String, name: String },
}

impl Database {
    /// On the server that `MANNERLY_TEST_POSTGRES` names, if it is set, and else a SQLite file.
    #[expect(clippy::new_without_default, reason = "it makes a database")]
    pub fn new() -> Self {
        env::var("MANNERLY_TEST_POSTGRES").map_or_else(|_| Self::sqlite(), Self::on_server)
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new_in(fastest_folder()).unwrap();
        let address = folder.path().join("mannerly.db").to_str().unwrap().to_owned();
        Self { address, home: Home::Folder { _folder: folder } }
    }

    /// Takes a URL without a path.
    pub(crate) fn on_server(url: String) -> Self {
        let name = format!("test_{}", fastrand::u64(..));
        output(psql(&format!("{url}/postgres"), "--command", &format!("CREATE DATABASE {name}")));
        Self { address: format!("{url}/{name}"), home: Home::Server { url, name } }
    }

    /// What `--database` takes.
    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.home, Home::Folder { .. })
    }

    /// Runs a statement in the database's own client, and returns a line for each row.
    pub fn sql(&self, sql: &str) -> String {
        output(match self.home {
            Home::Folder { .. } => sqlite3(&self.address, sql),
            Home::Server { .. } => psql(&self.address, "--command", sql),
        })
    }

    /// Runs a statement on PostgreSQL, and keeps its transaction open until the result is dropped.
    pub fn hold(&self, sql: &str) -> impl Drop + use<> {
        let mut client = psql(&self.address, "--file", "-");
        let mut client = client.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(client.stdin.as_ref().unwrap(), "BEGIN; {sql}; SELECT 'held';").unwrap();
        let mut lines = BufReader::new(client.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "held"));
        OpenTransaction(client)
    }

    /// Each table, and how many rows it has.
    pub fn row_counts(&self) -> BTreeMap<String, u64> {
        let tables = self.sql(match self.home {
            Home::Folder { .. } => {
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            }
            Home::Server { .. } => "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        });
        let count = |table| self.sql(&format!("SELECT count(*) FROM {table}"));
        tables.lines().map(|table| (table.into(), count(table).trim().parse().unwrap())).collect()
    }

    /// Writes a SQLite file, or a PostgreSQL dump, that does not exist yet.
    pub fn save(&self, file: &Path) {
        if self.is_sqlite() {
            self.sql(&format!("VACUUM INTO '{}'", file.display()));
        } else {
            let mut dump = program("pg_dump");
            dump.args(["--no-owner", "--no-privileges", &self.address]);
            // Older versions of psql do not know `\restrict`.
            let dump = output(dump);
            let lines = dump.split_inclusive('\n').filter(|line| !line.contains("restrict "));
            fs::write(file, lines.collect::<String>()).unwrap();
        }
    }

    pub fn restore(&self, file: &Path) {
        if self.is_sqlite() {
            fs::copy(file, &self.address).unwrap();
        } else {
            output(psql(&self.address, "--file", file.to_str().unwrap()));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Home::Server { url, name } = &self.home {
            // The server may be gone already.
            let sql = format!("DROP DATABASE {name} WITH (FORCE)");
            let _ = psql(&format!("{url}/postgres"), "--command", &sql).output();
        }
    }
}

struct OpenTransaction(Child);

impl Drop for OpenTransaction {
    fn drop(&mut self) {
        // This closes the client's input, at which it ends.
        let _ = self.0.wait();
    }
}

pub(crate) fn sql_at(url: &str, sql: &str) -> String {
    output(psql(url, "--command", sql))
}

fn psql(database: &str, flag: &str, value: &str) -> Command {
    let mut command = program("psql");
    command.args(["--no-psqlrc", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]);
    command.args([flag, value, database]);
    command
}

fn sqlite3(file: &str, sql: &str) -> Command {
    let mut command = Command::new("sqlite3");
    command.args(["-init", "/dev/null", "-cmd", ".timeout 60000", file, sql]);
    command
}

fn output(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Shared memory, where there is room: a simulated month would wait long for a disk's commits.
fn fastest_folder() -> PathBuf {
    const SHARED_MEMORY: &str = "/dev/shm";
    match rustix::fs::statvfs(SHARED_MEMORY) {
        Ok(space) if space.f_bavail * space.f_frsize > 1 << 30 => SHARED_MEMORY.into(),
        _ => env::temp_dir(),
    }
}
