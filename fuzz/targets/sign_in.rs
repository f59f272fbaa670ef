//! Any bytes are a page whose forms can be sent, and perhaps a file of cookies.
#![no_main]

use mannerly_formats::cookie_file;
use mannerly_formats::form::{Field, PageForms};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = cookie_file::parse(bytes);

    let url = "https://example.org/login".parse().unwrap();
    let page = PageForms::read(bytes, &Default::default(), &url);
    let fields = [Field { name: "user".to_owned(), value: "é&=\r\n".to_owned() }];
    page.best_for(&fields);
    for form in &page.forms {
        let submission = page.submit(form, &fields);
        assert!(!submission.content_type.contains(char::is_control));
    }
});
