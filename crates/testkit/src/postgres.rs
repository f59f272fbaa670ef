use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::postgres_programs::program;
use crate::{Certificate, Daemon, Database, eventually, free_address};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// A real PostgreSQL server that asks for a password and offers TLS.
pub struct Postgres {
    process: Option<Daemon>,
    address: SocketAddr,
    folder: TempDir,
}

impl Postgres {
    pub const PASSWORD: &str = "open-sesame";

    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let mut postgres = Self { process: None, address: free_address(), folder };
        postgres.initialise();
        postgres.resume();
        postgres
    }

    fn initialise(&self) {
        hand_over(self.folder.path());
        let certificate = Certificate::for_host(&self.address.ip().to_string());
        self.write("password", Self::PASSWORD);
        self.write("server.crt", &certificate.pem());
        self.write("server.key", &certificate.key_pem());
        let initdb = self
            .server_program("initdb")
            .args(["--username=mannerly", "--pwfile=password", "--auth=scram-sha-256"])
            .args(["--encoding=UTF8", "--no-locale", "--no-sync"])
            .output()
            .unwrap();
        assert!(initdb.status.success(), "{initdb:?}");
        let settings = format!(
            "listen_addresses = '{}'\nport = {}\nunix_socket_directories = ''\nfsync = off
             ssl = on\nssl_cert_file = '../server.crt'\nssl_key_file = '../server.key'",
            self.address.ip(),
            self.address.port(),
        );
        self.write("data/postgresql.conf", &settings);
    }

    pub fn database(&self) -> Database {
        Database::on_server(format!("postgres://mannerly:{}@{}", Self::PASSWORD, self.address))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The file of the server's self-signed certificate, which names its address.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("server.crt")
    }

    /// Ends every connection and stops, as `pg_ctl stop` does.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal(Signal::INT);
            process.wait();
        }
    }

    /// Starts the server on its old address, and waits until it takes queries.
    pub fn resume(&mut self) {
        let mut server = self.server_program("postgres");
        self.process = Some(Daemon::listening(server.stderr(Stdio::null()), self.address));
        let mut ready = program("pg_isready");
        ready.args(["--quiet", "--dbname", &format!("postgres://{}", self.address)]);
        eventually("PostgreSQL to be ready", || ready.status().unwrap().success().then_some(()));
    }

    /// Starts it again as a standby, which has no primary to follow.
    pub fn demote(&mut self) {
        self.stop();
        self.write("data/standby.signal", "");
        self.resume();
    }

    /// Starts it again with this `pg_hba.conf`.
    pub fn admit(&mut self, rules: &str) {
        self.stop();
        self.write("data/pg_hba.conf", rules);
        self.resume();
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
    }

    fn server_program(&self, name: &str) -> Command {
        let mut command = program(name);
        command.current_dir(self.folder.path()).args(["-D", "data"]);
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}
