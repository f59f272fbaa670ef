//! [Standard Webhooks](https://www.standardwebhooks.com), with symmetric signatures.

use data_encoding::BASE64;
use http::{HeaderMap, HeaderName, HeaderValue};
use mannerly_policy::Time;
use ring::hmac;

/// The secret as the receiver's library takes it.
pub(super) fn written(secret: &[u8]) -> String {
    format!("whsec_{}", BASE64.encode(secret))
}

/// `id` stays the same from try to try, and the time does not.
pub(super) fn headers(secret: &[u8], id: &str, now: Time, body: &[u8]) -> HeaderMap {
    let timestamp = now.unix_seconds().to_string();
    let mut signer = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret));
    signer.update(format!("{id}.{timestamp}.").as_bytes());
    signer.update(body);
    let signature = format!("v1,{}", BASE64.encode(signer.sign().as_ref()));
    [("webhook-id", id), ("webhook-timestamp", &timestamp), ("webhook-signature", &signature)]
        .into_iter()
        .map(|(name, value)| {
            let value = HeaderValue::from_str(value).expect("the values are printable ASCII");
            (HeaderName::from_static(name), value)
        })
        .collect()
}
