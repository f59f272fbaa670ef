use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use tempfile::TempDir;

use crate::{Certificate, Daemon, free_address};

/// A real nginx with one server block.
pub struct Nginx {
    _process: Daemon,
    scheme: &'static str,
    address: SocketAddr,
    folder: TempDir,
}

/// One request from the access log.
#[derive(Debug)]
pub struct LogLine {
    pub status: u16,
    pub target: String,
    pub user_agent: String,
    pub protocol: String,
    /// The serial number of its connection.
    pub connection: u64,
}

impl Nginx {
    /// Takes the directives of the `http` block and of the `server` block.
    pub fn start(http: &str, server: &str) -> Self {
        Self::launch(free_address(), None, http, server)
    }

    /// It speaks HTTP/2 too. `certificate` makes one for the address that the server gets.
    pub fn with_tls(certificate: impl FnOnce(&str) -> Certificate, server: &str) -> Self {
        let address = free_address();
        Self::launch(address, Some(certificate(&address.ip().to_string())), "", server)
    }

    fn launch(address: SocketAddr, tls: Option<Certificate>, http: &str, server: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let (mut scheme, mut listen) = ("http", format!("listen {address};"));
        if let Some(certificate) = tls {
            let pem = certificate.pem() + &certificate.key_pem();
            fs::write(folder.path().join("server.pem"), pem).unwrap();
            scheme = "https";
            listen = format!(
                "listen {address} ssl http2;
                 ssl_certificate server.pem; ssl_certificate_key server.pem;"
            );
        }
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
             http {{
                 include /etc/nginx/mime.types;
                 client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
                 uwsgi_temp_path .; scgi_temp_path .;
                 log_format tabs '$status\\t$request_uri\\t$http_user_agent\\t$server_protocol\\t$connection';
                 access_log access.log tabs;
                 {http}
                 server {{ {listen} {server} }}
             }}"
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        command.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
        Self { _process: Daemon::listening(&mut command, address), scheme, address, folder }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address)
    }

    pub fn log(&self) -> Vec<LogLine> {
        let log = fs::read_to_string(self.folder.path().join("access.log")).unwrap();
        log.lines()
            .map(|line| {
                let mut fields = line.split('\t').map(str::to_owned);
                let mut field = || fields.next().unwrap();
                LogLine {
                    status: field().parse().unwrap(),
                    target: field(),
                    user_agent: field(),
                    protocol: field(),
                    connection: field().parse().unwrap(),
                }
            })
            .collect()
    }
}
