//! With a hub that others wrote.

use std::process::{Command, Stdio};

use mannerly_testkit::{Daemon, eventually, python_tool};

use super::*;
use crate::service::Call;

#[test]
#[ignore = "needs Flask-WebSub; run scripts/test"]
fn flask_websub_verifies_pushes_and_unsubscribes() {
    let (us, address) = (Subscriber::start(), free_address());
    let mut command = Command::new(python_tool("python"));
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/websub/flask_hub.py"))
        .arg(address.to_string())
        .arg(us.mannerly.path("hub.db"))
        .env("no_proxy", "*")
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _hub = Daemon::listening(&mut command, address);
    let call =
        |method, path| Call::new(method, &format!("http://{address}{path}")).send("").is(200);
    let has_subscribers = |count: &str| {
        eventually("the hub's list", || (call("GET", "/subscribers").body == count).then_some(()));
    };

    us.follow(&format!("http://{address}/feed"));
    has_subscribers("1");
    let interval = us.until("active")["schedule"]["interval_seconds"].as_u64().unwrap();
    assert!((3 * 3600..=18 * 3600).contains(&interval), "{interval}");

    call("POST", "/publish/second");
    assert_eq!(us.titles(), ["first", "second"]);
    assert_eq!(us.service.json(FEED)["checks"][0]["outcome"], "pushed");

    us.service.delete("/v1/readers/me/subscriptions/1").is(204);
    has_subscribers("0");
}
