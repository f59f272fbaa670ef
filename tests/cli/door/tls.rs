use std::collections::HashSet;

use mannerly_testkit::{Certificate, OpenSsl, Server, ServerBuilder};

use super::*;
use crate::support::Run;

/// A server on 127.0.0.1 whose certificate [`poll`] trusts.
pub fn trusted(mannerly: &Mannerly) -> ServerBuilder {
    trusted_with(mannerly, &Certificate::for_host("127.0.0.1"))
}

fn trusted_with(mannerly: &Mannerly, certificate: &Certificate) -> ServerBuilder {
    mannerly.write("roots.pem", certificate.pem());
    Server::builder().tls(certificate)
}

/// Follows and checks the feeds, and returns the check of the first.
pub fn poll(mannerly: &Mannerly, urls: &[String]) -> Value {
    mannerly.write("feeds.txt", urls.join("\n"));
    mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);
    Run::of(mannerly.command(&["poll"]).env("SSL_CERT_FILE", "roots.pem")).exits(0);
    mannerly.json(&["feeds", "show", &urls[0]])["checks"][0].clone()
}

#[test]
fn http2_carries_many_requests_on_few_connections() {
    let mannerly = Mannerly::new();
    let server = trusted(&mannerly).start(|_| feed());
    let urls: Vec<_> = (0..40).map(|number| server.url(&format!("/{number}"))).collect();
    assert_eq!(poll(&mannerly, &urls)["outcome"], "updated");

    let requests = server.requests();
    assert!(requests.iter().all(|request| format!("{:?}", request.version) == "HTTP/2.0"));
    let connections: HashSet<_> = requests.iter().map(|request| request.peer).collect();
    assert!(requests.len() == 40 && connections.len() <= 4, "{connections:?}");
}

#[test]
fn a_bad_certificate_is_named_with_its_fault() {
    let (mannerly, host) = (Mannerly::new(), "127.0.0.1");
    let unknown = Server::builder().tls(&Certificate::for_host(host));
    mannerly.write("roots.pem", Certificate::for_host(host).pem());
    let refuses = |server: ServerBuilder, fault: &str| {
        let server = server.start(|_| feed());
        let error = &poll(&mannerly, &[server.url("/")])["error"];
        assert_eq!(error["code"], "bad_certificate");
        assert!(error["message"].as_str().unwrap().contains(fault), "{error}");
        assert!(server.requests().is_empty());
    };
    refuses(unknown, "self-signed");
    for (certificate, fault) in [
        (Certificate::for_host("other.example"), "for another name"),
        (Certificate::authority_for_host(host), "CA:FALSE"),
        (Certificate::valid_in(2001, host), "has expired"),
        (Certificate::valid_in(2999, host), "has not begun"),
    ] {
        refuses(trusted_with(&mannerly, &certificate), fault);
    }
}

#[test]
fn a_missing_intermediate_is_told_from_an_unknown_authority() {
    let (mannerly, host) = (Mannerly::new(), "127.0.0.1");
    let (root, stranger) = (Certificate::authority("Root"), Certificate::authority("Stranger"));
    let middle = Certificate::authority("Middle").issued_by(&root);
    let branch = Certificate::authority("Branch").issued_by(&stranger);
    mannerly.write("roots.pem", root.pem());
    let check = |certificate: Certificate| {
        let server = Server::builder().tls(&certificate).start(|_| feed());
        poll(&mannerly, &[server.url("/")])
    };
    let from = |issuer| Certificate::for_host(host).issued_by(issuer);
    assert_eq!(check(from(&middle).sent_with(&[&middle]))["outcome"], "updated");

    let public = Certificate::pointing_to_issuer(host).issued_by(&middle);
    for (certificate, fault) in [
        (public, r#"does not send the intermediate certificate "CN=Middle""#),
        (from(&middle), "sends no intermediate certificate"),
        (from(&branch).sent_with(&[&branch]), r#"ends at the unknown authority "CN=Stranger""#),
        (from(&branch).sent_with(&[&stranger, &branch]), r#"from the unknown authority "CN=Str"#),
    ] {
        let error = &check(certificate)["error"];
        assert_eq!(error["code"], "bad_certificate");
        assert!(error["message"].as_str().unwrap().contains(fault), "{error}");
    }
}

#[test]
#[ignore = "needs openssl; run scripts/test"]
fn a_handshake_that_openssl_refuses_is_named_with_its_cause() {
    for (options, cause) in [
        ("-tls1 -cipher ALL:@SECLEVEL=0", "older than 1.2"),
        ("-tls1_2 -cipher ECDHE-ECDSA-AES128-SHA", "no safe cipher suite"),
        ("-tls1_2 -Verify 1", "requires a client certificate"),
        ("-tls1_3 -Verify 1", "requires a client certificate"),
        ("-tls1_3 -Verify 1 -alpn h2", "requires a client certificate"),
    ] {
        let (mannerly, root) = (Mannerly::new(), Certificate::authority("Root"));
        mannerly.write("roots.pem", root.pem());
        let server = OpenSsl::start(|host| Certificate::for_host(host).issued_by(&root), options);
        let error = &poll(&mannerly, &[server.url()])["error"];
        assert_eq!(error["code"], "tls", "{options}: {error}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{options}: {error}");
    }
}
