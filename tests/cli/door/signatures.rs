use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use mannerly_fetch::{Bot, Clock, Door, DoorOptions, KeyDirectory};
use mannerly_testkit::{Server, python_tool};

use super::*;
use crate::support::Run;

const KEYS: &str = "[bot]\ncontact_url = 'https://fetch.example.org/bot'\n\
    signing_keys = ['new.pem', 'old.pem']";

#[test]
fn a_key_is_saved_for_its_owner_only_and_never_overwritten() {
    let mannerly = Mannerly::with_config(KEYS);
    mannerly.json(&["keys", "generate", "new.pem"]);
    let (path, key) = (mannerly.path("new.pem"), fs::read(mannerly.path("new.pem")).unwrap());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    mannerly.run(&["keys", "generate", "new.pem"]).fails(1, "new.pem");
    assert_eq!(fs::read(path).unwrap(), key);
}

#[test]
#[ignore = "needs http-message-signatures; run scripts/test"]
fn another_verifier_accepts_our_requests_and_rejects_changed_ones() {
    let (mannerly, server) = (Mannerly::with_config(KEYS), Server::start(|_| feed()));
    let [new, old] = ["new.pem", "old.pem"]
        .map(|file| mannerly.json(&["keys", "generate", file])["key_id"].clone());
    check(&mannerly, &server.url("/feed"));

    let signing_keys = vec![mannerly.path("new.pem"), mannerly.path("old.pem")];
    let options =
        DoorOptions { bot: Bot { signing_keys, ..Bot::default() }, ..DoorOptions::default() };
    let directory =
        Door::new(options, Clock::system()).unwrap().key_directory("Fetch.example.org:443");
    let KeyDirectory { headers, body } = directory.unwrap();
    let served_with: Value =
        headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let directory: Value = serde_json::from_str(&body).unwrap();

    let request = &server.requests()[0];
    let verify = |url: &str, agent: &str| {
        let headers = json!({
            "Signature": request.header("signature"),
            "Signature-Input": request.header("signature-input"),
            "Signature-Agent": agent,
        });
        let given = json!({"directory": directory, "served_with": served_with, "url": url, "headers": headers});
        mannerly.write("request.json", given.to_string());
        let mut python = Command::new(python_tool("python"));
        python.args(["-c", include_str!("verify_signature.py")]);
        Run::of(python.stdin(File::open(mannerly.path("request.json")).unwrap()))
    };
    let agent = request.header("signature-agent").unwrap();
    assert_eq!(agent, "\"https://fetch.example.org\"");
    assert_eq!(verify(&server.url("/feed"), agent).exits(0).json(), json!([new, old, new]));
    for (url, agent) in
        [("http://other.example/feed", agent), (&server.url("/feed"), "\"https://a.example\"")]
    {
        assert!(verify(url, agent).exits(1).stderr.contains("InvalidSignature"));
    }
}
