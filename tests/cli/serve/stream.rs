//! A client of the event stream.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::service::Call;

#[derive(Debug)]
pub struct Message {
    pub id: String,
    pub name: String,
    pub data: Value,
}

/// Ends with the connection. A message that was cut short does not count, as in a browser.
pub fn messages(call: Call) -> impl Iterator<Item = Message> + Send {
    let response = call.open("").unwrap();
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let mut lines = BufReader::new(response.into_body().into_reader()).lines();
    std::iter::from_fn(move || {
        let mut message = Message { id: String::new(), name: String::new(), data: Value::Null };
        loop {
            let line = lines.next()?.ok()?;
            match line.split_once(": ") {
                Some(("id", id)) => message.id = id.to_owned(),
                Some(("event", name)) => message.name = name.to_owned(),
                Some(("data", data)) => message.data = serde_json::from_str(data).ok()?,
                None if !message.data.is_null() => return Some(message),
                _ => {}
            }
        }
    })
}
