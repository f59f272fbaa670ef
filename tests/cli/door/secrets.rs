use mannerly_testkit::{Server, free_address};

use super::*;

#[test]
fn no_log_or_error_shows_a_credential() {
    let proxy =
        format!("[[routes]]\nname = 'relay'\nproxy = 'http://user:s3cret@{}'", free_address());
    let mannerly = Mannerly::with_config(&proxy);
    let server = Server::start(|request| match request.target.as_str() {
        target if target.starts_with("/loop") => Reply::redirect(302, target),
        _ => Reply::status(500),
    });
    let urls =
        [(server.address(), "loop"), (server.address(), "broken"), (free_address(), "closed")]
            .map(|(address, path)| format!("http://user:s3cret@{address}/{path}/k3y?key=s3cret"));
    mannerly.write("feeds.txt", urls.join("\n"));
    mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);

    let log = mannerly.run(&["poll", "--log", "debug"]).exits(0).stderr;
    assert!(log.contains("relay") && !log.contains("s3cret") && !log.contains("k3y"), "{log}");
    for id in ["1", "2", "3"] {
        let error = &mannerly.json(&["feeds", "show", id])["checks"][0]["error"];
        assert!(!error["message"].as_str().unwrap().contains("s3cret"), "{error}");
    }

    let wrong =
        Mannerly::with_config("[[routes]]\nname = 'a'\nproxy = 'socks5://user:s3cret@relay'");
    assert!(!wrong.run(&["poll"]).fails(2, "needs a proxy like").stderr.contains("s3cret"));
}
