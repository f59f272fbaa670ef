use std::thread;

use mannerly_testkit::eventually;

use super::*;

/// 300
#[test]
fn a_push_is_stored_before_it_is_acknowledged_under_each_signature() {
    let Subscribed { mut us, asked, publisher, hub: _hub } = Subscribed::start();
    for method in ["sha1", "sha256", "sha384", "sha512"] {
        let body = atom("", &[method]);
        asked.push_signed(&asked.signature(method, &body), &body).is(202);
    }
    us.service.daemon.signal(rustix::process::Signal::KILL);
    us.service.daemon.wait();

    let entries = us.mannerly.json(&["entries"]);
    let titles: Vec<_> = entries.as_array().unwrap().iter().map(|entry| &entry["title"]).collect();
    assert_eq!(titles, ["first", "sha1", "sha256", "sha384", "sha512"]);
    let check = &us.mannerly.json(&["feeds", "show", "1"])["checks"][0];
    assert_eq!((&check["outcome"], &check["new_entries"]), (&json!("pushed"), &json!(1)));
    assert_eq!(check["possible_gap"], false);
    assert_eq!(publisher.server.requests().len(), 1);
}

/// 301 and 302
#[test]
fn a_forged_or_oversized_push_changes_nothing() {
    let Subscribed { us, asked, publisher, hub: _hub } =
        Subscribed::with_config("[limits]\nfeed = \"4 KiB\"");
    let before = us.until("active");
    let body = atom("", &["forged"]);
    asked.unsigned().send(&body).is(202);
    for signature in [&asked.signature("sha256", "other"), &asked.signature("md5", &body), "sha1="]
    {
        asked.push_signed(signature, &body).is(202);
    }
    asked.push(&format!("{body}{}", " ".repeat(4096))).refuses(413, "4 KiB");
    assert_eq!((us.service.json(FEED), us.titles()), (before, vec!["first".to_owned()]));
    assert_eq!(publisher.server.requests().len(), 1);
}

#[test]
fn a_push_without_usable_content_causes_one_check() {
    let subscribed = Subscribed::with_config("[websub]\ncheck_gap = \"0s\"");
    let Subscribed { us, asked, publisher, .. } = &subscribed;
    let mut titles = vec!["first"];
    let bodies = ["", "<html><p>New!", "\u{1}<<feed", &atom("", &[])];
    for (body, title) in bodies.into_iter().zip(["a", "b", "c", "d"]) {
        titles.push(title);
        subscribed.publish(&titles);
        asked.push(body).is(202);
        eventually("the check", || (us.titles() == titles).then_some(()));
        assert_eq!(publisher.server.requests().len(), titles.len());
    }
    assert_eq!(us.until("active")["failures"], 0);
}

#[test]
fn a_post_that_is_pushed_and_polled_is_delivered_once_and_removes_no_other() {
    let subscribed = Subscribed::start();
    let Subscribed { us, asked, .. } = &subscribed;
    asked.push(&atom("", &["pushed"])).is(202);
    subscribed.publish(&["polled", "pushed", "first"]);
    assert_eq!(us.refresh()["checks"][0]["new_entries"], 1);
    asked.push(&atom("", &["polled"])).is(202);

    subscribed.publish(&["raced", "polled", "pushed", "first"]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| asked.push(&atom("", &["raced"])).is(202));
        }
        us.refresh();
    });
    assert_eq!(us.titles(), ["first", "pushed", "polled", "raced"]);
}
