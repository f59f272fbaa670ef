//! Any text is a file's name, a PostgreSQL connection string, or an error.
#![no_main]

use mannerly_store::Location;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // These name files to read, such as a device that never ends.
    if ["file", "cert", "sslkey", "sslcrl"].iter().any(|keyword| text.contains(keyword)) {
        return;
    }
    _ = text.parse::<Location>().map(|location| location.to_string());
});
