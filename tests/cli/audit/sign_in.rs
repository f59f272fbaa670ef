//! Crawling behind a sign-in: what is checked first, what stays secret, and a real Django admin.

use std::fs;
use std::io::Read;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use flate2::read::MultiGzDecoder;
use mannerly_testkit::{Daemon, Database, Nginx, Reply, Server, free_address, python_tool};
use tempfile::TempDir;

use super::lines;
use crate::support::{Mannerly, Run};

const PASSWORD: &str = "SECRET pass&wörd";

#[test]
fn what_is_wrong_with_the_credentials_is_said_before_any_request() {
    let site = Server::start(|_| Reply::html(""));
    let mannerly = Mannerly::new();
    mannerly.write("header.txt", "Cookie: id=SECRET");
    mannerly.write("other.txt", "localhost\tFALSE\t/\tFALSE\t0\tid\tSECRET");
    mannerly.write("old.txt", "127.0.0.1\tFALSE\t/\tFALSE\t1000\tid\tSECRET");
    for (flags, cause) in [
        ("--cookies missing.txt", "missing.txt: No such file"),
        ("--cookies header.txt", "line 1 is not a cookie"),
        ("--cookies other.txt", "no cookie for 127.0.0.1, only for localhost"),
        ("--cookies old.txt", "has expired"),
        ("--login /in", "needs a --login-field"),
        ("--login-field pw=SECRET", "needs --login"),
        ("--login /in --login-field SECRET", "number 1 is not of the form NAME=VALUE"),
        ("--login /in --login-field pw=env:NO_SUCH_VARIABLE", "NO_SUCH_VARIABLE is not set"),
    ] {
        let run = Run::of(mannerly.command(&["crawl", &site.url("/")]).args(flags.split(' ')));
        assert!(!run.fails(2, cause).stderr.contains("SECRET"));
    }
    assert_eq!(
        (site.targets().len(), mannerly.json(&["crawls", "list"])),
        (0, serde_json::json!([]))
    );
}

#[test]
fn neither_password_nor_cookie_is_stored_or_shown_and_the_password_is_read_again() {
    let site = Server::start(|request| {
        let cookie = request.header("cookie").unwrap_or_default();
        let renewed = |reply: Reply| reply.header("set-cookie", "id=SECRET-of-a-later-session");
        match request.target.as_str() {
            "/in" if request.body.starts_with(b"pw=SECRET+pass") => {
                Reply::redirect(303, "/").header("set-cookie", "id=SECRET-of-the-session")
            }
            _ if cookie.is_empty() => {
                Reply::html("<form method=post><input type=password name=pw>")
            }
            "/" => Reply::html(format!("<a href=/moved>Hello</a> {cookie} {PASSWORD}")),
            "/moved" => renewed(Reply::redirect(302, "/moved/")),
            _ => Reply::html("<a href=/>Home</a>"),
        }
    });
    let mannerly = Mannerly::on(Database::sqlite(), "");
    let run = |args: &str, password| {
        let mut command = mannerly.command(&Vec::from_iter(args.split(' ')));
        Run::of(command.env("PASSWORD", password).env("MANNERLY_LOG", "trace"))
    };
    let flags = "--login /in --login-field pw=env:PASSWORD --warc site.warc.gz --format json";
    let wrong = run(&format!("crawl {} {flags}", site.url("/")), "SECRET-but-wrong").exits(1);
    assert_eq!(site.targets(), ["/in", "/in"]);
    mannerly.run(&["crawls", "resume", "last"]).fails(2, "PASSWORD is not set");
    let resumed = run("crawls resume last --format json", PASSWORD).exits(0);
    assert_eq!(resumed.json()["pages"]["ok"], 2);

    let mut archive = String::new();
    let file = fs::File::open(mannerly.path("site.warc.gz")).unwrap();
    MultiGzDecoder::new(file).read_to_string(&mut archive).unwrap();
    assert!(archive.contains("Hello"));
    let mut everything = format!("{wrong:?}{resumed:?}{archive}");
    for ending in ["", "-wal"] {
        let stored = fs::read(format!("{}{ending}", mannerly.database.address()));
        everything += &String::from_utf8_lossy(&stored.unwrap_or_default());
    }
    assert!(everything.contains("env:PASSWORD") && !everything.contains("SECRET"));
}

#[test]
fn a_crawl_that_could_not_sign_in_is_compared_with_none_and_advises_no_resumption() {
    let site = Server::start(|_| Reply::html("<form method=post><input type=password name=pw>"));
    let (mannerly, url) = (Mannerly::new(), site.url("/"));
    mannerly.run(&["crawl", &url]);
    let flags = ["--login", "/in", "--login-field", "pw=wrong", "--report", "audit.md"];
    let summary = mannerly.run(&[&["crawl", &url], &flags[..]].concat()).exits(1).stdout;
    for text in [summary, fs::read_to_string(mannerly.path("audit.md")).unwrap()] {
        assert!(!text.contains("Changes") && !text.contains("resume"), "{text}");
    }
}

/// A project as `django-admin startproject` makes it, with the user `admin`.
struct Django {
    _server: Daemon,
    address: SocketAddr,
    folder: TempDir,
}

impl Django {
    fn start() -> Self {
        let (folder, address) = (TempDir::new().unwrap(), free_address());
        let python = |args: &str| {
            let mut command = Command::new(python_tool("python"));
            command.args(args.split(' ')).current_dir(&folder);
            command
        };
        Run::of(&mut python("-m django startproject shop .")).exits(0);
        fs::write(folder.path().join("watch.py"), include_str!("django_watch.py")).unwrap();
        let settings = folder.path().join("shop/settings.py");
        let added = "ALLOWED_HOSTS = ['*']\nMIDDLEWARE.insert(0, 'watch.watch')\n";
        fs::write(&settings, fs::read_to_string(&settings).unwrap() + added).unwrap();
        Run::of(&mut python("manage.py migrate")).exits(0);
        let mut add_user =
            python("manage.py createsuperuser --noinput --username admin --email a@example.org");
        Run::of(add_user.env("DJANGO_SUPERUSER_PASSWORD", PASSWORD)).exits(0);

        let mut serve = python(&format!("manage.py runserver --noreload {address}"));
        let server = Daemon::listening(serve.stdout(Stdio::null()).stderr(Stdio::null()), address);
        Self { _server: server, address, folder }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Since the last call.
    fn take_requests(&self) -> String {
        let log = self.folder.path().join("requests.log");
        let requests = fs::read_to_string(&log).unwrap();
        fs::remove_file(log).unwrap();
        requests
    }

    fn sign_out_in_mid_crawl(&self) {
        fs::write(self.folder.path().join("sign-out"), "").unwrap();
    }

    fn sign_in_with_curl(&self, mannerly: &Mannerly) {
        let curl = |fields: &[String]| {
            let mut curl = Command::new("curl");
            curl.args("--silent --noproxy * --cookie jar.txt --cookie-jar jar.txt".split(' '));
            curl.args(fields.iter().flat_map(|field| ["--data-urlencode", field]));
            Run::of(curl.arg(self.url("/admin/login/")).current_dir(mannerly.path(""))).exits(0)
        };
        let form = curl(&[]).stdout;
        let token = form.split("csrfmiddlewaretoken\" value=\"").nth(1).unwrap();
        let token = format!("csrfmiddlewaretoken={}", token.split('"').next().unwrap());
        curl(&[token, "username=admin".into(), format!("password={PASSWORD}")]);
    }
}

/// The lists' sort orders and filters, which multiply, are left out.
fn crawl(mannerly: &Mannerly, url: &str, flags: &[&str]) -> Run {
    mannerly
        .run_json(&[&["crawl", url, "--skip", "outside", "--exclude", r"\?.*[o_]"], flags].concat())
}

fn crawl_by_form(mannerly: &Mannerly, url: &str, password: &str) -> Run {
    let password = format!("password={password}");
    let fields = ["--login-field", "username=admin", "--login-field", &password];
    crawl(mannerly, url, &[&["--login", "/admin/login/"], &fields[..]].concat())
}

/// Each as its status, its path and its title.
fn inventory(mannerly: &Mannerly, origin: &str) -> Vec<String> {
    let pages = lines(&mannerly.json(&["crawls", "pages", "last"]), &["status", "url", "title"]);
    pages.iter().map(|page| page.replace(origin, "")).collect()
}

#[test]
#[ignore = "needs Django and nginx; run scripts/test"]
fn the_django_admin_is_entered_by_its_form_and_again_when_its_sessions_end() {
    let (django, mannerly) = (Django::start(), Mannerly::new());
    let (origin, admin) = (django.url(""), django.url("/admin/"));

    crawl_by_form(&mannerly, &admin, "wrong").fails(1, "did not accept the login");
    assert_eq!(django.take_requests(), "GET /admin/login/\nPOST /admin/login/\n");

    let crawl = crawl_by_form(&mannerly, &admin, PASSWORD).exits(0).json();
    assert_eq!(crawl["advice"], serde_json::json!([]));
    let whole = inventory(&mannerly, &origin);
    for page in ["/admin/password_change/ Password change", "/admin/auth/user/1/change/ admin"] {
        assert!(whole.iter().any(|line| line.starts_with(&format!("ok {page}"))), "{whole:#?}");
    }
    assert_eq!(django.take_requests().matches("POST").count(), 1);

    django.sign_out_in_mid_crawl();
    crawl_by_form(&mannerly, &admin, PASSWORD).exits(0);
    assert_eq!(inventory(&mannerly, &origin), whole);
    let requests = django.take_requests();
    assert!(requests.matches("POST").count() == 2 && !requests.contains("logout"), "{requests}");

    let nginx = Nginx::start(
        "limit_req_zone $binary_remote_addr zone=each:1m rate=20r/s;",
        &format!(
            "location / {{ limit_req zone=each; proxy_pass {origin}; proxy_set_header Host $http_host; }}"
        ),
    );
    django.sign_out_in_mid_crawl();
    crawl_by_form(&mannerly, &nginx.url("/admin/"), PASSWORD).exits(0);
    assert_eq!(inventory(&mannerly, &nginx.url("")), whole);
}

#[test]
#[ignore = "needs Django and curl; run scripts/test"]
fn the_django_admin_is_entered_by_the_cookie_file_of_curl() {
    let (django, mannerly) = (Django::start(), Mannerly::new());
    let (origin, admin) = (django.url(""), django.url("/admin/"));
    django.sign_in_with_curl(&mannerly);
    crawl(&mannerly, &admin, &["--cookies", "jar.txt"]).exits(0);
    let whole = inventory(&mannerly, &origin);
    assert!(whole.iter().any(|line| line.starts_with("ok /admin/auth/group/add/")), "{whole:#?}");

    django.sign_out_in_mid_crawl();
    let run = crawl(&mannerly, &admin, &["--cookies", "jar.txt"]);
    let pages = &run.fails(1, "has signed the crawl out").json()["pages"];
    assert!(pages["pending"] != 0 && pages["redirect"] == 0, "{pages}");

    django.sign_in_with_curl(&mannerly);
    mannerly.json(&["crawls", "resume", "last"]);
    assert_eq!(inventory(&mannerly, &origin), whole);
}
