//! An app behind a sign-in form.

use mannerly_testkit::Server;

use super::*;

const FORM: &str = "<title>Sign in</title><form method=post>
    <input name=user><input type=password name=password><button>Sign in</button></form>";

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn scripts_fetch_with_the_session_from_a_start_url_with_a_route() {
    let outside = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::status(200));
    let app = format!(
        "fetch('{}', {{mode: 'no-cors', credentials: 'include'}});
         fetch('/api' + location.hash.slice(1)).then(answer => answer.text()).then(title =>
             draw(title, '<a href=#/invoices>Invoices</a> <a href=/logout>Sign out</a>'));",
        outside.url("/count")
    );
    let site = Server::start(move |request| {
        let is_signed_in = request.header("cookie") == Some("session=s3cret");
        match request.target.as_str() {
            "/login" if request.body == "user=auditor&password=right" => {
                Reply::redirect(303, "/").header("set-cookie", "session=s3cret; HttpOnly")
            }
            "/login" => Reply::html(FORM),
            "/robots.txt" | "/sitemap.xml" => Reply::status(404),
            _ if !is_signed_in => Reply::redirect(302, "/login"),
            "/" => shell(&app),
            "/api/orders" => Reply::ok("text/plain", "Orders"),
            "/api/invoices" => Reply::ok("text/plain", "Invoices"),
            _ => Reply::status(404),
        }
    });
    let (mannerly, origin) = (Mannerly::new(), site.url(""));
    let crawl = ["crawl", &site.url("/#/orders"), "--render", "--login", &site.url("/login")];
    let fields = ["--login-field=user=auditor", "--login-field=password=right"];
    mannerly.json(&[&crawl[..], &fields].concat());

    assert_eq!(
        pages(&mannerly, &origin),
        ["/#/invoices ok Invoices", "/#/orders ok Orders", "/logout skipped null"]
    );
    assert_eq!(findings(&mannerly, &origin), [""; 0]);
    assert_eq!((site.hits("/logout"), outside.hits("/count")), (0, 1));
    assert!(!format!("{:?}", outside.requests()).contains("s3cret"));
}
