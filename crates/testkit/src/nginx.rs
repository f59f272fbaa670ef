use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use tempfile::TempDir;

use crate::{Daemon, free_address};

/// A real nginx with one server block.
pub struct Nginx {
    _process: Daemon,
    address: SocketAddr,
    folder: TempDir,
}

/// One request from the access log.
#[derive(Debug)]
pub struct LogLine {
    pub status: u16,
    pub target: String,
    pub user_agent: String,
}

impl Nginx {
    /// Takes the directives of the `http` block and of the `server` block.
    pub fn start(http: &str, server: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let address = free_address();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
             http {{
                 include /etc/nginx/mime.types;
                 client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
                 uwsgi_temp_path .; scgi_temp_path .;
                 log_format tabs '$status\\t$request_uri\\t$http_user_agent';
                 access_log access.log tabs;
                 {http}
                 server {{ listen {address}; {server} }}
             }}"
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        command.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
        Self { _process: Daemon::listening(&mut command, address), address, folder }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn log(&self) -> Vec<LogLine> {
        let log = fs::read_to_string(self.folder.path().join("access.log")).unwrap();
        log.lines()
            .map(|line| {
                let mut fields = line.split('\t').map(str::to_owned);
                let mut field = || fields.next().unwrap();
                LogLine { status: field().parse().unwrap(), target: field(), user_agent: field() }
            })
            .collect()
    }
}
