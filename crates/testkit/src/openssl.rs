use std::fs;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Certificate, Daemon, free_address};

/// A real `openssl s_server`, for the kinds of TLS that rustls does not speak.
pub struct OpenSsl {
    _process: Daemon,
    address: SocketAddr,
    _folder: TempDir,
}

impl OpenSsl {
    /// `certificate` makes one for the address that the server gets.
    pub fn start(certificate: impl FnOnce(&str) -> Certificate, options: &str) -> Self {
        let (folder, address) = (TempDir::new().unwrap(), free_address());
        let certificate = certificate(&address.ip().to_string());
        fs::write(folder.path().join("server.pem"), certificate.pem() + &certificate.key_pem())
            .unwrap();
        let mut command = Command::new("openssl");
        command.args(["s_server", "-www", "-cert", "server.pem", "-accept", &address.to_string()]);
        command.args(options.split_whitespace()).current_dir(folder.path());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Self { _process: Daemon::listening(&mut command, address), address, _folder: folder }
    }

    pub fn url(&self) -> String {
        format!("https://{}/", self.address)
    }
}
