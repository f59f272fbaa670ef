use std::fs;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::{Daemon, Database, Postgres, free_address};

/// A real PgBouncer in front of a [`Postgres`].
pub struct PgBouncer {
    _process: Daemon,
    address: SocketAddr,
    server: SocketAddr,
    _folder: TempDir,
}

impl PgBouncer {
    /// `settings` are lines of its configuration, such as `pool_mode = transaction`.
    pub fn start(postgres: &Postgres, settings: &str) -> Self {
        let (folder, address, server) =
            (TempDir::new().unwrap(), free_address(), postgres.address());
        let config = format!(
            "[databases]\n* = host={} port={}\n[pgbouncer]\nlisten_addr = {}\nlisten_port = {}\n\
             unix_socket_dir =\nauth_file = users\n{settings}\n",
            server.ip(),
            server.port(),
            address.ip(),
            address.port(),
        );
        fs::write(folder.path().join("pgbouncer.ini"), config).unwrap();
        let users = format!("\"mannerly\" \"{}\"\n", Postgres::PASSWORD);
        fs::write(folder.path().join("users"), users).unwrap();

        let mut command = Command::new("pgbouncer");
        command.current_dir(folder.path()).arg("pgbouncer.ini").stderr(Stdio::null());
        // It refuses to run as root.
        if geteuid().is_root() {
            command.arg("--user=nobody");
        }
        let process = Daemon::listening(&mut command, address);
        Self { _process: process, address, server, _folder: folder }
    }

    /// The database's URL through the pooler.
    pub fn url(&self, database: &Database) -> String {
        database.address().replace(&self.server.to_string(), &self.address.to_string())
    }

    /// Runs a statement as another client of the pooler.
    pub fn sql(&self, database: &Database, sql: &str) -> String {
        crate::database::sql_at(&self.url(database), sql)
    }
}
